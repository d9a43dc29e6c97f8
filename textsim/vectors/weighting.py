"""The weighting formulas. Those that kernels share take an array as well as a number."""

from typing import Any

import numpy as np

from textsim.arguments import check_number
from textsim.runtime.compiler import Array, inline

DEFAULT_K1, DEFAULT_B = 0.7, 0.85


def smooth_idf(documents: int, frequencies: Any) -> Any:
    """ln((1 + n) / (1 + df)) + 1"""
    return np.log((1 + documents) / (1 + frequencies)) + 1


def classic_idf(documents: int, frequencies: Array) -> Any:
    """ln(n / (1 + df)), which is zero or negative for a term in nearly all documents."""
    return np.log(documents / (1 + frequencies))


def bm25_idf(documents: int, frequencies: Array) -> Any:
    """ln(1 + (n - df + 0.5) / (df + 0.5))"""
    return np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5))


def bm25_damping(lengths: Array, mean_length: Any, k1: float, b: float) -> Any:
    """k1 (1 - b + b x length / mean length)"""
    return lengths * (k1 * b / np.where(mean_length > 0, mean_length, 1)) + k1 * (1 - b)


@inline
def saturated(count: Any, damping: Any) -> Any:
    return count / (count + damping)


@inline
def sublinear(count: Any) -> Any:
    return 1 + np.log(count * 1.0)


def check_bm25(k1: Any, b: Any) -> tuple[float, float]:
    return check_number(k1, "k1", 0, 1000), check_number(b, "b", 0, 1)
