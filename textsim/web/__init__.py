"""A page and a JSON API for one index."""

from textsim.errors import InputError

try:
    import fastapi  # noqa: F401
    import uvicorn  # noqa: F401
except ImportError as error:
    raise InputError(
        f'The web page needs the web extra ({error}). In your clone of textsim, run: pip install ".[web]"'
    ) from error

from textsim.web.app import create_app

__all__ = ["create_app"]
