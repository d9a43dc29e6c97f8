"""Keep passages within an encoder's token limit, beyond which a neural model silently reads nothing."""

import contextlib
import re
from collections.abc import Callable, Sequence

import numpy as np

from textsim.dense.model import unit_rows
from textsim.runtime.compiler import Array

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(texts: Sequence[str]) -> list[str]:
    """Half an emoji is no UTF-8, and tokenizers refuse it."""
    return [_SURROGATE.sub("\ufffd", text) for text in texts]


def token_counts(tokenizer: object, texts: list[str]) -> list[int]:
    """With a tokenizer like those of transformers. Without one, each character counts as a token."""
    if not callable(tokenizer):
        return list(map(len, texts))
    options = {"verbose": False} if hasattr(tokenizer, "model_max_length") else {}  # it would warn of long texts
    return list(map(len, tokenizer(texts, **options)["input_ids"]))


def encode_whole(encoder: object, encode: Callable[[list[str]], Array], texts: list[str]) -> Array:
    """A text beyond the encoder's `max_seq_length` is encoded in parts, and gets their mean, weighted by length."""
    model = getattr(encoder, "__self__", encoder)  # also for `model.encode`
    limit, tokenizer = getattr(model, "max_seq_length", None), getattr(model, "tokenizer", None)
    if not isinstance(limit, int):
        return encode(texts)
    prompt = max(filter(None, getattr(model, "prompts", {}).values()), key=len, default="")
    waiting, parts = list(enumerate(texts)), list[tuple[int, str]]()
    while waiting:
        with getattr(model, "lock", contextlib.nullcontext()):
            counts = token_counts(tokenizer, [prompt + text for _, text in waiting])
        are_done = [count <= limit or len(text) < 2 for (_, text), count in zip(waiting, counts, strict=True)]
        parts += [part for part, is_done in zip(waiting, are_done, strict=True) if is_done]
        too_long = (part for part, is_done in zip(waiting, are_done, strict=True) if not is_done)
        waiting = [(owner, half) for owner, text in too_long for half in _halves(text)]
    if len(parts) == len(texts):
        return encode(texts)
    vectors = encode([text for _, text in parts])
    sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
    np.add.at(sums, [owner for owner, _ in parts], vectors * np.array([[len(text)] for _, text in parts], np.float32))
    return unit_rows(sums)


def _halves(text: str) -> tuple[str, str]:
    """Cut at the last space before the middle, unless that would leave less than a quarter."""
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2 + 1, min(middle + 1, len(text) - 1))
    return (text[:middle], text[middle:]) if space < 0 else (text[:space], text[space + 1 :])
