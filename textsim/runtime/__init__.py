"""What the algorithms run on: compiled kernels, threads and the cache folder."""
