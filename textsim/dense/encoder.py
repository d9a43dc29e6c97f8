"""What an index asks of the things that turn texts into dense vectors."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, Self, runtime_checkable

from numpy.typing import ArrayLike
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.default import AnalyzerLike
from textsim.dense.model import Frozen
from textsim.runtime.compiler import Array
from textsim.vectors.matrices import SparseRows


class Encoder(Protocol):
    """Anything with `encode`, such as a model of sentence-transformers. It need not inherit from this class.

    If it also has `encode_query` or `encode_document`, with the same argument and result, an index encodes queries or
    passages with that. If it has `max_seq_length`, longer passages are encoded in parts.

    Example:
        >>> from textsim import Index
        >>> class Lengths:
        ...     def encode(self, texts):
        ...         return [[1, len(text)] for text in texts]
        >>> index = Index(encoder=Lengths())
        >>> _ = index.add(["짧다", "조금 더 긴 글"])
        >>> index.search("길다", metric="dense")[0].text
        '짧다'
    """

    def encode(self, texts: list[str], /) -> ArrayLike:
        """Turn texts into vectors.

        Args:
            texts: The texts of some passages.

        Returns:
            A row of finite numbers for each text, all of one length. The index scales them to unit length.
        """


EncoderLike = Encoder | Callable[[list[str]], ArrayLike]


class StoredEncoder(Encoder, Protocol):
    """An encoder of an analyzer's terms that an index can hold in its file. `registry.MODELS` lists the classes."""

    @property
    def analyzer(self) -> AnalyzerLike:
        """What makes the terms."""

    def counts_encoder(self, terms: Sequence[str]) -> Callable[[SparseRows], Array]:
        """A function like `encode`, for texts that are already counted in columns for these sorted terms."""

    def to_arrays(self) -> Frozen:
        """The model as JSON values and arrays of numbers."""

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array], analyzer: Analyzer) -> Self:
        """The model that `to_arrays` described."""


@runtime_checkable
class Trainable(Protocol):
    """A stored encoder that can learn from an index's own documents."""

    def __sklearn_is_fitted__(self) -> bool: ...

    def fit(self, texts: Iterable[str], /) -> Self:
        """Learn from texts."""

    def fit_counts(self, counts: sparse.csr_matrix, terms: Sequence[str]) -> Self:
        """Learn from a count matrix whose columns are `terms`."""
