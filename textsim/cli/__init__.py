"""The command line. Commands import the library as they run, so that `--help` is instant."""

import atexit
import gc
import logging
import os
import sys

import click

from textsim.cli import compare, duplicates, index, join, keywords, matrix, models, prepare, reuse, search, serve
from textsim.cli.output import WarningHandler, complain
from textsim.errors import TextsimError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100, "show_default": True})
@click.version_option(package_name="textsim")
def cli() -> None:
    """Search Korean text, and find what is alike in it."""


@cli.result_callback()
@click.pass_context
def _set_exit_status(context: click.Context, _: object) -> None:
    if context.meta.get("failed"):
        context.exit(1)


for module in (index, search, duplicates, reuse, join, keywords, compare, models, matrix, serve, prepare):
    for command in module.COMMANDS:
        cli.add_command(command)


def main() -> None:
    # Idle BLAS threads spin on the cores that start-up needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Importing numba makes many objects and no garbage. Collecting, then and at exit, would take a fifth of a run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    logging.getLogger("textsim").addHandler(WarningHandler())
    # A pipe gets UTF-8 everywhere, and a terminal must never fail on a character.
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors=errors)
    try:
        cli(windows_expand_args=False)  # that would expand queries and patterns too
    except (TextsimError, OSError) as error:
        complain(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        complain("Error: out of memory. Nothing was changed. Try fewer documents at a time.")
        sys.exit(1)
