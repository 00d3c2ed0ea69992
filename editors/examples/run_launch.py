#!/usr/bin/env python3
"""Runs a launch of ./slipway.toml, streams its output, and exits with its code."""

from __future__ import annotations

import base64
import getpass
import json
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


class SlipwayError(Exception):
    """An error reply, or the end of the service."""


class Slipway:
    """One `slipway serve`, asked one thing at a time."""

    def __init__(self, notified: Callable[[str, Json], None] = lambda method, params: None) -> None:
        self.service = subprocess.Popen(["slipway", "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.service.stdin and self.service.stdout
        self.requests, self.replies = self.service.stdin, self.service.stdout
        self.last_id = 0
        self.notified = notified
        self.call("initialize", capabilities={"prompts": True})

    def call(self, method: str, **params: Any) -> Any:
        """Returns a request's result, and passes on the notifications that come before it."""
        self.last_id += 1
        self._send({"id": self.last_id, "method": method, "params": params})
        while "method" in (message := self._receive()):
            self.notified(message["method"], message["params"])
        if "error" in message:
            raise SlipwayError(message["error"]["message"])
        return message["result"]

    def close(self) -> None:
        """Ends the service. Its jobs go on."""
        self.service.communicate()

    def _send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.requests.flush()

    def _receive(self) -> Json:
        """Returns the next reply or notification, and answers the service's own requests on the way."""
        while True:
            length = 0
            while header := self.replies.readline().strip():
                name, _, value = header.partition(b":")
                if name.lower() == b"content-length":
                    length = int(value)
            body = self.replies.read(length)
            if not body or len(body) < length:
                raise SlipwayError("slipway serve has ended")
            message: Json = json.loads(body)
            if "id" not in message or "method" not in message:
                return message
            if message["method"] == "auth/prompt":
                self._send({"id": message["id"], "result": answer(message["params"])})
            else:
                self._send({"id": message["id"], "error": {"code": -32601, "message": "unknown method"}})


def answer(prompt: Json) -> Json:
    """Asks a login's question at the terminal. No answer ends the login."""
    question = prompt["message"].rstrip() + " "
    try:
        if not prompt["echo"]:
            return {"answer": getpass.getpass(question)}
        print(question, end="", file=sys.stderr, flush=True)
        return {"answer": input()}
    except EOFError:
        return {}


def show(method: str, page: Json) -> None:
    """Writes a page of output byte for byte."""
    if method == "job/outputted":
        out = sys.stdout.buffer if page["stream"] == "stdout" else sys.stderr.buffer
        out.write(base64.b64decode(page["data"]))
        out.flush()


def run(slipway: Slipway, name: str) -> int:
    job = slipway.call("job/run", directory=os.getcwd(), saved=name, follow=True, raw=True)["job"]
    for warning in job.get("warnings", []):
        print(warning, file=sys.stderr)
    if job["state"] != "completed":
        details = "".join(f", {key} {job[key]}" for key in ("exitCode", "signal", "reason") if key in job)
        print(f"job {job['id']}: {job['state']}{details}", file=sys.stderr)
    return int(job["exitStatus"])


def main() -> int | str:
    if len(sys.argv) != 2:
        return "usage: run_launch.py LAUNCH"
    try:
        slipway = Slipway(show)
        try:
            return run(slipway, sys.argv[1])
        finally:
            slipway.close()
    except (SlipwayError, OSError) as error:
        return str(error)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
