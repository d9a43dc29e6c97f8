"""How the arguments of scikit-learn's vectorizers are spelt here, for the errors that a ported script meets."""

import functools
from collections.abc import Callable, Mapping
from typing import ParamSpec

from textsim.errors import InputError

Arguments = ParamSpec("Arguments")

# {} stands for the value. These go into an `Analyzer`:
_ANALYZER_ARGUMENTS = {
    "ngram_range": "ngram_range={}",
    "stop_words": "stop_words={}",
    "lowercase": "fold={}",
    "tokenizer": "tokenizer={}",
    "token_pattern": "tokenizer=re.compile({}).findall",
}
_ADVICE = {
    "binary": "For binary=True, write weighting='binary'.",
    "use_idf": "For use_idf=False, write weighting='count', norm='l2'.",
    "smooth_idf": "The default, idf='smooth', is smooth_idf=True. The other choice is idf='classic': ln(n / (1 + df)).",
    "vocabulary": "Fit it on the terms instead, as in Vectorizer(weighting='count').fit([terms]).",
    "dtype": "Convert the result instead, as in matrix.astype('float32').",
    **dict.fromkeys(("preprocessor", "strip_accents"), "Change the texts first, or in Analyzer(tokenizer=function)."),
    **dict.fromkeys(("input", "encoding", "decode_error"), "Give it texts, such as those of textsim.read(path)."),
}
_ANALYZERS = {
    "word": "Analyzer() for Korean morphs, or Analyzer('whitespace', fold=True, min_length=2)",
    "char_wb": "Analyzer('char', ngram_range=(2, 3))",
}


def refuse_sklearn_options(options: Mapping[str, object]) -> None:
    """Raise InputError, with our spelling, if any of these options is scikit-learn's alone."""
    moved = [name for name in options if name in _ANALYZER_ARGUMENTS]
    faults = [f"Vectorizer has no argument {name}. {_ADVICE[name]}" for name in options if name in _ADVICE]
    if moved:
        arguments = ", ".join(_ANALYZER_ARGUMENTS[name].format(_shown(options[name])) for name in moved)
        faults.insert(0, f"Vectorizer has no argument {' or '.join(moved)}. Write Vectorizer(Analyzer({arguments})).")
    analyzer = options.get("analyzer")
    if isinstance(analyzer, str) and analyzer in _ANALYZERS:
        faults.append(f"Vectorizer has no analyzer {analyzer!r}. Give it {_ANALYZERS[analyzer]}.")
    if faults:
        raise InputError(" ".join(faults))


def refusing_sklearn_options(init: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Check a constructor's keywords first. Its signature stays, since `get_params` reads that."""

    @functools.wraps(init)
    def checked(*positional: Arguments.args, **options: Arguments.kwargs) -> None:
        refuse_sklearn_options(options)
        init(*positional, **options)

    return checked


def _shown(value: object) -> str:
    if callable(value):
        return str(getattr(value, "__name__", "function"))
    is_named_list = isinstance(value, str) and value == "english"  # we have no such list
    return "[...]" if is_named_list or (len(repr(value)) > 60 and not isinstance(value, str)) else repr(value)
