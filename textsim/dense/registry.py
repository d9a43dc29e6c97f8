"""Bring back a model that `to_arrays` froze."""

from collections.abc import Mapping
from typing import Any

from textsim.analysis.analyzer import Analyzer
from textsim.dense.lsa import LSA
from textsim.dense.model import FORMAT
from textsim.dense.word_vectors import WordVectors
from textsim.errors import InputError
from textsim.runtime.compiler import Array


def from_arrays(
    settings: Mapping[str, Any], arrays: Mapping[str, Array], analyzer: Analyzer | None = None
) -> LSA | WordVectors:
    """`analyzer` is needed only if its tokenizer is a function, which is stored by name alone."""
    if settings.get("format") != FORMAT or settings.get("model") not in ("lsa", "words"):
        raise InputError("This is not a model that this version of textsim stored. Fit it again.")
    try:
        model = LSA if settings["model"] == "lsa" else WordVectors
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
