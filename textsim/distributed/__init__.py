"""Vectorising and deduplicating on a Dask cluster, with the results of one machine."""

from textsim.errors import InputError

try:
    from textsim.distributed.deduplicating import duplicates
    from textsim.distributed.results import DistributedDuplicates
    from textsim.distributed.vectorizing import Vectorized, vectorize
except ModuleNotFoundError as error:
    raise InputError(
        f'A cluster needs the dask extra ({error}). In your clone of textsim, run: pip install ".[dask]"'
    ) from error

__all__ = ["DistributedDuplicates", "Vectorized", "duplicates", "vectorize"]
