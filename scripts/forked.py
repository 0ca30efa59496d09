"""Run the script that follows in a fork of the run's server (pipeline/forks.py), or else right here."""

import json
import os
import socket
import sys

parent, folder = os.getppid(), os.getcwd()  # noqa: PTH109
server = socket.socket(socket.AF_UNIX)
try:
    os.chdir(os.environ["ORDIFLOW_FORKS"])  # the path of a socket must be short
    server.connect(str(parent))
    socket.send_fds(server, [b"\0"], [0, 1, 2])
    server.sendall(json.dumps([sys.argv[1:], folder, dict(os.environ)]).encode() + b"\n")
    has_started = bool(server.recv(1))
except OSError:
    has_started = False
os.chdir(folder)
if not has_started:
    os.execv(sys.executable, [sys.executable, "-P", *sys.argv[1:]])

# The job ends when this process does, which must not outlive the run.
server.settimeout(0.2)
while os.getppid() == parent:
    try:
        os._exit((server.recv(1) or b"\1")[0])
    except TimeoutError:
        continue
