"""The kinds of model that can be stored, and how to bring one back."""

from collections.abc import Mapping
from typing import Any, TypeGuard

from textsim.analysis.analyzer import Analyzer
from textsim.dense.encoder import StoredEncoder
from textsim.dense.lsa import LSA
from textsim.dense.model import FORMAT
from textsim.dense.word_vectors import WordVectors
from textsim.errors import InputError
from textsim.runtime.compiler import Array

# By the name that `to_arrays` stores. A file can name no other class, so opening one runs no code of its choosing.
MODELS: dict[str, type[StoredEncoder]] = {"lsa": LSA, "words": WordVectors}


def is_storable(encoder: object) -> TypeGuard[StoredEncoder]:
    """Whether `from_arrays` could bring this encoder back."""
    return isinstance(encoder, tuple(MODELS.values()))


def from_arrays(
    settings: Mapping[str, Any], arrays: Mapping[str, Array], analyzer: Analyzer | None = None
) -> StoredEncoder:
    """Bring back a model from what its `to_arrays` gave.

    Args:
        settings: The JSON values.
        arrays: The arrays.
        analyzer: The model's analyzer. It is needed only if its tokenizer is a function, which is stored by name.

    Returns:
        An `LSA` or `WordVectors`.

    Raises:
        InputError: If this is not a whole stored model, or the analyzer is missing or not the model's.

    Example:
        >>> lsa = LSA(2).fit(["강아지 산책", "금리 인상"])
        >>> from_arrays(*lsa.to_arrays()).encode(["강아지"]).shape
        (1, 2)
    """
    model = MODELS.get(str(settings.get("model")))
    if settings.get("format") != FORMAT or model is None:
        raise InputError("This is not a model that this version of textsim stored. Fit it again.")
    try:
        return model.restore(settings, arrays, _stored_analyzer(settings, analyzer))
    except KeyError as error:
        raise InputError(f"The stored model lacks {error}. Fit it again.") from error


def _stored_analyzer(settings: Mapping[str, Any], given: Analyzer | None) -> Analyzer:
    stored = settings["analyzer"]
    if given is None and not isinstance(stored["tokenizer"], str):
        raise InputError(f"The model was fitted with the function {stored['tokenizer']['function']}. Pass analyzer=.")
    if given is not None and given.settings() != stored:
        raise InputError("The model was fitted with other analyzer settings. Pass the same analyzer, or refit it.")
    return given or Analyzer(**stored)
