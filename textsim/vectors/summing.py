"""Sums that come out the same in any order, so that no score depends on how terms happen to be numbered.

Each addend is split into a multiple of 2**-16 and a far smaller multiple of 2**-50. Floats add each kind exactly.
"""

from textsim.runtime.compiler import inline

_COARSE, _FINE = 1.5 * 2.0**36, 1.5 * 2.0**2
ERROR_PER_ADDEND = 2.0**-50


@inline
def add_exactly(coarse_sum: float, fine_sum: float, addend: float) -> tuple[float, float]:
    coarse = (addend + _COARSE) - _COARSE
    return coarse_sum + coarse, fine_sum + (((addend - coarse) + _FINE) - _FINE)
