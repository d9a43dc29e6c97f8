import os
import re
import socket
import subprocess
import sys

import httpx2
import pytest
import uvicorn
from click.testing import CliRunner

from textsim.cli import cli


@pytest.mark.skipif(os.name != "posix", reason="sends SIGTERM")
def test_files_are_served_on_loopback_and_nothing_is_left_behind(write, tmp_path):
    write("notes/a.txt", "김치가 맵다")
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "textsim", "serve", "notes", "--port", "0"]
    environment = os.environ | {"TMPDIR": str(scratch), "TEXTSIM_TOKEN": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address = re.search(r"1 document at (http://127\.0\.0\.1:\d+/) ", server.stdout.readline())[1]
            found = httpx2.get(f"{address}api/search?q=김치", timeout=120, trust_env=False).json()
            assert [hit["file"] for hit in found["hits"]] == ["a.txt"]
            assert list(scratch.iterdir())
        finally:
            server.terminate()
    assert (server.returncode, list(scratch.iterdir())) == (0, [])


@pytest.fixture
def start(index, monkeypatch):
    """Everything up to the serving itself. Whatever address is asked for, the socket is on loopback."""
    on_loopback = socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda address, family: on_loopback(("127.0.0.1", address[1])))
    monkeypatch.setattr(uvicorn.Server, "run", lambda *_: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def invoke(*arguments, token=None):
        return CliRunner().invoke(
            cli, ["serve", "-i", index.path, "--port", "0", *arguments], env={"TEXTSIM_TOKEN": token}
        )

    return invoke


def test_a_token_is_made_where_one_is_needed_and_a_given_one_is_not_printed(start, token):
    assert "#token=" in start("--writable").output
    assert "#token=" in start("--host", "example.test").output
    for outcome in (start(), start("--writable", token=token)):
        assert (outcome.exit_code, "token" in outcome.output) == (0, False)


def test_mistakes_name_their_fix(start):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        taken.listen()
        assert "another --port" in str(start("--port", str(taken.getsockname()[1])).exception)
    assert "would be lost" in start("--writable", "notes").output
    assert "at least 16" in str(start(token="short").exception)
