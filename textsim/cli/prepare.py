"""`textsim prepare`."""

import time

import click

from textsim.cli import options
from textsim.cli.output import complain, print_json
from textsim.errors import TextsimError


@click.command()
@options.json_option
def prepare(as_json: bool) -> None:
    """Read the lexicon and compile every kernel now, so that no later run waits for that.

    Run it when you build a container's image. The results go into TEXTSIM_CACHE, or else the user's cache folder.
    """
    from textsim.preparation import STEPS
    from textsim.runtime.cache import cache_folder, is_cache_writable
    from textsim.runtime.steps import run_step
    from textsim.runtime.threads import map_threads

    if not is_cache_writable():
        raise TextsimError(f"{cache_folder()} cannot be written. Set TEXTSIM_CACHE to a folder that can.")
    start, done = time.monotonic(), list[str]()

    def take(name: str) -> None:
        run_step(name)
        done.append(name)
        complain(f"{len(done)} of {len(STEPS)}: {name}, after {time.monotonic() - start:.0f} s")

    complain(f"Preparing in {len(STEPS)} steps. The first time, this takes a minute or two.")
    map_threads(take, STEPS)
    if as_json:
        print_json([{"cache": str(cache_folder())}])
    else:
        click.echo(f"Prepared in {cache_folder()}")


COMMANDS = (prepare,)
