"""Vectorising and deduplicating on a Dask cluster, with the results of one machine."""

from textsim.errors import InputError

try:
    from textsim.distributed.dedup import duplicates
    from textsim.distributed.matrix import Vectorized, vectorize
    from textsim.distributed.results import DistributedDuplicates
except ModuleNotFoundError as error:
    raise InputError(
        f'A cluster needs the dask extra ({error}). In your clone of textsim, run: pip install ".[dask]"'
    ) from error

__all__ = ["DistributedDuplicates", "Vectorized", "duplicates", "vectorize"]
