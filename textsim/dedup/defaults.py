"""The choices and defaults of `duplicates`, in the library, on a cluster and at the command line."""

from typing import Final, Literal, get_args

Drop = Literal["identical", "copies", "contained", "similar"]
DROPS: tuple[Drop, ...] = get_args(Drop)  # the ladder: each step drops what those before it do, and more
KINDS = ("identical", "copy", "contained", "similar")  # what a document that a step drops is to its keeper
IDENTICAL, COPIES, CONTAINED, SIMILAR, KEPT = range(5)

THRESHOLD: Final = 0.8
METRIC: Final = "cosine"
DROP: Final = "copies"
KEEP: Final = "first"
MIN_SAMPLES: Final = 2
