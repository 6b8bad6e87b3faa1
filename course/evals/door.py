"""The one way out of the sandbox. This runs inside it, and then becomes the agent.

    python -I -S door.py SOCKET PORT COMMAND [ARGUMENT ...]

The sandbox has a network of its own, with nothing in it. A socket stays in the network where it was made,
whoever holds it. So this listens there, and hands the listening socket out for the model server to answer.
"""

import os
import socket
import sys

if __name__ == "__main__" and sys.platform == "linux":
    _, address, port, *command = sys.argv
    with socket.create_server(("127.0.0.1", int(port))) as listener, socket.socket(socket.AF_UNIX) as outside:
        outside.connect(address)
        socket.send_fds(outside, [b"."], [listener.fileno()])
    os.execv(command[0], command)
