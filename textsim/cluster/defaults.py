"""The default options of `duplicates`, in the library, on a cluster and at the command line."""

THRESHOLD = 0.8
METRIC = "cosine"
DROP = "copies"
KEEP = "first"
MIN_SAMPLES = 2
