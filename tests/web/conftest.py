import contextlib
import shutil
import socket
import threading
from pathlib import Path

import pytest
import uvicorn
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

import textsim
from textsim.web import create_app

CORPORA = Path(__file__).parents[2] / "corpora"
MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
ODD_DOCUMENTS = [
    {"id": f"a/b?{MARKUP}", "text": f"오소리 {MARKUP}", "title": MARKUP, "shelf": MARKUP},
    {"id": "markup copy", "text": f"오소리 {MARKUP}!"},
    {"id": "emoji", "text": "😀😀 " * 150 + "너구리가 나타났다" + " 👍" * 150},
    {"id": "half", "text": "고슴도치 \ud83d"},
    {"id": "formula", "text": "=1+1"},
    *({"id": f"same-{number}", "text": "수달이 강을 건넜다"} for number in range(12)),
    {"id": "rare", "text": "수딜"},
]


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("web") / "index.db"
    with textsim.Index(path) as index:
        index.sync([CORPORA / "reviews.csv", CORPORA / "news.jsonl"])
        index.add(ODD_DOCUMENTS)
    return path


@pytest.fixture
def index(original, path):
    with textsim.Index(shutil.copy(original, path)) as index:
        yield index


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def token():
    return "a-token-for-the-tests"


@pytest.fixture
def connect(index):
    """A client that needs no socket."""
    with contextlib.ExitStack() as cleanup:

        def client_for(address="127.0.0.1", **options):
            app = create_app(index, **options)
            return cleanup.enter_context(TestClient(app, "http://localhost:8000", client=(address, 50000)))

        yield client_for


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def serve():
    """Starts a real server on loopback, and gives its address."""
    started = []

    def start(index, **options):
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(create_app(index, **options), log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=([listener],))
        started.append((server, thread))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        return address

    yield start
    for server, thread in started:
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH; .ci/run installs it")
    expect.set_options(timeout=60_000)  # a first request may compile kernels
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, serve, index):
    """Opens the page. A script error, or a request to another host, fails the test."""
    pages, faults = [], []

    def open_page(path="", server=None, **options):
        address = server or serve(index)
        page = browser.new_page(base_url=address, **{"locale": "en-US"} | options)
        pages.append(page)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: address in request.url or faults.append(request.url))
        page.goto(f"/{path}")
        return page

    yield open_page
    for page in pages:
        page.context.close()
    assert faults == []
