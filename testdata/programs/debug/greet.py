"""Greets a relay as a user, and says whether it has answered: greet.py SOCKET UID"""

import contextlib
import os
import socket
import sys

os.setuid(int(sys.argv[2]))
relay = socket.socket(socket.AF_UNIX)
relay.connect("\0" + sys.argv[1])
answer = b""
with contextlib.suppress(ConnectionError):
    relay.sendall(b"{}")
    answer = relay.recv(1)
print("answered" if answer else "closed")
