"""On PYTHONPATH, this makes every Python process note each address that it uses or looks up."""

import json
import os
import sys

LOG = os.open(os.environ["WATCH_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def note(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        address = arguments[1]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        address = arguments
    elif event == "sqlite3.connect":
        address = (None,)  # shows that the server is watched too
    else:
        return
    if isinstance(address, tuple):
        host = address[0].decode() if isinstance(address[0], bytes) else address[0]
        entry = {"event": event, "host": host, "program": " ".join(sys.orig_argv)}
        os.write(LOG, f"{json.dumps(entry)}\n".encode())


sys.addaudithook(note)
