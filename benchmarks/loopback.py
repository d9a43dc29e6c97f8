"""Servers in other processes, and the client that calls them. Run as a program, it serves an empty route."""

import contextlib
import http.client
import os
import re
import subprocess
import sys

import uvicorn
from fastapi import FastAPI

EMPTY_SERVER = ("-m", "benchmarks.loopback")


def serve(app):
    """With the settings of `textsim serve`."""
    config = uvicorn.Config(
        app, port=0, log_level="warning", access_log=False, proxy_headers=False, server_header=False
    )
    listener = config.bind_socket()
    listener.listen()
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    uvicorn.Server(config).run([listener])


@contextlib.contextmanager
def server(*arguments, **variables):
    """Its port and its process id."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        try:
            yield int(re.search(r":(\d+)/", process.stdout.readline())[1]), process.pid
        finally:
            process.terminate()


def caller(port, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def call(path, body=None, method=None):
        connection.request(
            method or ("POST" if body else "GET"), path, body, {"Content-Type": "application/json", **headers}
        )
        response = connection.getresponse()
        content = response.read()
        assert response.status == 200, content
        return content

    return call


if __name__ == "__main__":
    empty = FastAPI()

    @empty.get("/")
    async def nothing():
        return None

    serve(empty)
