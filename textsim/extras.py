"""Libraries that are optional."""

from types import ModuleType

from textsim.errors import InputError


def import_pandas() -> ModuleType:
    """pandas, or an error that says how to install it."""
    try:
        import pandas
    except ImportError as error:
        raise InputError(
            f'to_pandas needs the pandas extra ({error}). In your clone of textsim, run: pip install ".[pandas]"'
        ) from error
    module: ModuleType = pandas
    return module
