"""The formats that scripts read and write: piped input, the lines of stream-json, and control messages."""
