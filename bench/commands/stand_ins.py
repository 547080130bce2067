"""What answers on loopback in place of the network."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from harness import ENVIRONMENT


@contextmanager
def serving(program: Path) -> Iterator[None]:
    """Points every outside address at the test kit's exchange."""
    with subprocess.Popen([program], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            for line in server.stdout:
                name, value = line.removeprefix("export ").strip().split("=", 1)
                ENVIRONMENT[name] = value
                if name == "PAPERFLOOR_OFFLINE":  # The last that it prints.
                    break
            yield
        finally:
            server.terminate()


class Accepting(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response_only(200)
        self.end_headers()


@cache
def webhook() -> str:
    server = HTTPServer(("127.0.0.1", 0), Accepting)
    Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"
