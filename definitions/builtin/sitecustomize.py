"""Brings each Python process of a rank under debugpy, before its program runs.

debugpy.sh puts this file's folder first in PYTHONPATH, so every interpreter below the rank imports it as it starts.
The program then runs as it would without a debugger, with its own argv, __main__ and exit code.

Every mode of debugpy's own uses TCP, and its adapter takes any client. So neither its adapter nor its launcher runs.
Its engine, pydevd, speaks DAP itself, and is handed a connection to the relay's Unix socket.

Any Python 3 may import this file, so its syntax is that of 3.6.
"""

import importlib
import importlib.util
import json
import os
import socket
import struct
import sys
from typing import Any, Dict, Optional

# The relay names its socket here.
SOCKET = "SLIPWAY_ADAPTER"
# This is set below a worker of torchrun, whose own children inherit its RANK but are not that rank.
RANK_TAKEN = "SLIPWAY_RANK_TAKEN"
# This is 0 if only ranks are to be debugged, and "below" in the processes that they start.
WORKERS = "SLIPWAY_DEBUG_WORKERS"
# multiprocessing's own servers run none of the user's code. The workers that the second one forks do join.
SERVERS = (b"from multiprocessing.resource_tracker import", b"from multiprocessing.forkserver import")

connection: Optional[socket.socket] = None


def import_hidden_sitecustomize() -> None:
    """Runs the installation's own sitecustomize, which this one hides."""
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    own = sys.modules.pop(__name__)
    try:
        if importlib.util.find_spec(__name__) is not None:
            importlib.import_module(__name__)
    finally:
        sys.modules.setdefault(__name__, own)


def load_changes() -> Any:
    """Imports debugpy_changes.py, whose folder is no longer in sys.path."""
    name = "slipway_debugpy_changes"
    if name not in sys.modules:
        path = os.path.join(os.path.dirname(__file__), "debugpy_changes.py")
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules[name] = module
    return sys.modules[name]


def connect() -> Optional[socket.socket]:
    """Returns a connection to the relay, or None if the session has left."""
    relay = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    relay.settimeout(None)
    try:
        relay.connect("\0" + os.environ[SOCKET])
        credentials = struct.Struct("iII")
        _, user, _ = credentials.unpack(relay.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size))
        # Once the relay has gone, another user could take its name.
        if user == os.geteuid():
            return relay
    except (KeyError, OSError):
        pass
    relay.close()
    return None


def torchrun_numbers() -> Dict[str, Any]:
    """Returns how many ranks torchrun has started, and which this process is if it is one of them."""
    if not all(name in os.environ for name in ("TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE")):
        return {}
    numbers = {"ranks": int(os.environ["WORLD_SIZE"])}
    if RANK_TAKEN not in os.environ:
        os.environ[RANK_TAKEN] = "1"
        numbers["rank"] = int(os.environ["RANK"])
    return numbers


def join() -> None:
    """Returns when the session has set its breakpoints in this process, or does not want it."""
    global connection
    greeting = torchrun_numbers()
    if os.environ.get(WORKERS) == "0":
        os.environ[WORKERS] = "below"
    elif os.environ.get(WORKERS) == "below" and "rank" not in greeting:
        return
    relay = connect()
    if relay is None:
        return
    if importlib.util.find_spec("debugpy") is None:
        greeting["error"] = f"{sys.executable} has no debugpy"
    try:
        relay.sendall(json.dumps(greeting).encode())
        if relay.recv(1, socket.MSG_PEEK):
            connection = relay
            load_changes().debug_through(relay)
            return
    except ConnectionError:
        pass
    except BaseException:
        relay.close()
        raise
    relay.close()


def join_after_fork() -> None:
    global connection
    if connection is not None:
        connection.close()
        connection = None
        load_changes().forget_parent()
    # For a preexec_fn, subprocess forks like this and then starts another program.
    if sys._getframe(1).f_globals.get("__name__") != "subprocess":
        join()


def is_server() -> bool:
    with open("/proc/self/cmdline", "rb") as file:
        return any(word.startswith(SERVERS) for word in file.read().split(b"\0"))


import_hidden_sitecustomize()
if SOCKET in os.environ:
    if not is_server():
        join()
    if hasattr(os, "register_at_fork"):
        # This comes last, so that the modules which debugpy uses have dealt with a fork by then.
        import threading  # noqa: F401

        os.register_at_fork(after_in_child=join_after_fork)
