"""The analyzer that an `analyzer=` option stands for. Importing this does not load the analyzer's kernels."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from textsim.choices import TokenizerName

if TYPE_CHECKING:
    from textsim.analysis.analyzer import Analyzer

AnalyzerLike: TypeAlias = "Analyzer | TokenizerName | Callable[[str], Sequence[str]] | None"


def as_analyzer(given: AnalyzerLike) -> "Analyzer":
    """An Analyzer as it is, or one for a tokenizer's name or function. None stands for the default, "okt"."""
    if given is None or type(given) is str:
        return _named_analyzer("okt" if given is None else given)
    from textsim.analysis.analyzer import Analyzer

    return given if isinstance(given, Analyzer) else Analyzer(given)


@functools.cache
def _named_analyzer(tokenizer: TokenizerName) -> "Analyzer":
    from textsim.analysis.analyzer import Analyzer

    return Analyzer(tokenizer)
