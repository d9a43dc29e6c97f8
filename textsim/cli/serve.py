"""`textsim serve`."""

import contextlib
import os
import secrets
import signal
import socket
import tempfile
from pathlib import Path
from urllib.parse import quote

import click

from textsim.cli import options
from textsim.cli.output import counted, working
from textsim.errors import InputError


@click.command()
@options.paths_argument
@options.index_option
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes any free port.")
@click.option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs a token.")
@click.option("--writable", is_flag=True, help="Let the API change documents and synonyms. This needs a token.")
@options.reading_options
@options.fields_option
@options.analysis_options
def serve(
    paths: tuple[str, ...],
    index_path: Path | None,
    port: int,
    host: str,
    writable: bool,
    reading: options.Given,
    fields: options.Fields,
    analysis: options.Given,
) -> None:
    """Search, review duplicates and compare texts in a browser, or through a JSON API.

    The token is that of TEXTSIM_TOKEN. If one is needed and that is not set, a new one is made and printed.
    """
    from textsim.web import create_app
    from textsim.web.guard import is_loopback

    import uvicorn  # isort: skip  (after textsim.web, which names the extra if it is missing)

    if writable and paths:
        raise click.UsageError("Writes to files served directly would be lost. Run `textsim index` first, and use -i.")
    given = os.environ.get("TEXTSIM_TOKEN") or None
    token = given or (secrets.token_urlsafe(24) if writable or not is_loopback(host) else None)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the temporary index is removed
    with contextlib.ExitStack() as cleanup:
        listener = cleanup.enter_context(_listen(host, port))
        # In a file, not in memory, where long work would hold up searches.
        scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="textsim-")), "index.db")
        index = cleanup.enter_context(options.index_or_files(index_path, paths, reading, analysis, fields, scratch))
        app = create_app(index, token=token, writable=writable)
        with working("Loading"):  # so that the first keystroke does not wait for it
            index.search("준비")
            index.complete("준비")
        name = socket.gethostname() if listener.getsockname()[0] in ("0.0.0.0", "::") else host
        address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}/"
        fragment = f"#token={quote(token)}" if token and not given else ""
        click.echo(f"Serving {counted(len(index), 'document')} at {address}{fragment}  (Ctrl+C stops it)")
        config = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False, server_header=False)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on sockets of its own
    return listener


COMMANDS = (serve,)
