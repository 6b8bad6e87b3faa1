"""One key for the room: the gateway, with a token and a spending limit for each student."""
