"""An array that is collected in parts, without ever needing twice its room."""

import mmap

import numpy as np

from textsim.runtime.compiler import Array

_CHUNK_BYTES = 1 << 19


class Spool:
    """The parts wait in mapped memory. Unlike what `malloc` gives, that goes back to the system once freed."""

    def __init__(self, dtype: type[np.generic]) -> None:
        self.dtype, self._size = np.dtype(dtype), 0
        self._chunks: list[Array] = []

    def append(self, values: Array) -> None:
        per_chunk = _CHUNK_BYTES // self.dtype.itemsize
        while len(values):
            used = self._size % per_chunk
            if not used:
                self._chunks.append(np.frombuffer(mmap.mmap(-1, _CHUNK_BYTES, access=mmap.ACCESS_COPY), self.dtype))
            taken, values = values[: per_chunk - used], values[per_chunk - used :]
            self._chunks[-1][used : used + len(taken)] = taken
            self._size += len(taken)

    def drain(self) -> Array:
        """All values in one array. The spool is empty afterwards."""
        values, per_chunk = np.empty(self._size, self.dtype), _CHUNK_BYTES // self.dtype.itemsize
        while self._chunks:
            start = (len(self._chunks) - 1) * per_chunk
            values[start : self._size] = self._chunks.pop()[: self._size - start]
            self._size = start
        return values
