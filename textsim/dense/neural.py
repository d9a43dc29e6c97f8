"""A model of sentence-transformers, by name or from a folder. It is loaded without remote code and without pickles."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from textsim.dense.limits import token_counts
from textsim.dense.model import unit_rows
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.runtime.forks import ForkSafeLock
from textsim.runtime.threads import map_threads, thread_count

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

_FILES = ["*.json", "*.safetensors", "*.model", "*.txt"]  # settings, weights and vocabularies: nothing that can run
_UNRELATED = [
    "주말에 가족과 함께 바닷가로 여행을 다녀왔다.",
    "법원은 피고인에게 벌금 300만 원을 선고했다.",
    "광합성은 빛 에너지를 화학 에너지로 바꾸는 과정이다.",
    "비밀번호를 잊어버렸을 때는 어떻게 하나요?",
    "한국은행이 기준금리를 동결했다.",
    "후반 추가 시간에 결승골이 터졌다.",
    "된장찌개에는 두부와 애호박을 넣는다.",
    "조선의 세종은 훈민정음을 창제하였다.",
]
_TOKENS_A_BATCH = 512  # on a CPU, more would fall out of its cache
_MOST_WORKERS = 8  # more would wait for the GIL


def model_name(given: str | os.PathLike[str]) -> str:
    """How an index remembers a model: a folder by its absolute path, and any other by its name on Hugging Face."""
    name, path = os.fspath(given), os.path.expanduser(given)
    if os.path.isdir(path):
        return os.path.abspath(path)
    if not isinstance(given, str) or not name or name.startswith((".", "~")) or name.count("/") > 1:
        raise InputError(f"There is no model folder at {name!r}. Check the path, or give a name such as OWNER/MODEL.")
    return name if "/" in name or os.path.isabs(name) else f"sentence-transformers/{name}"


class NeuralModel:
    """Encodes documents and queries, each with the model's own prompt. Threads may share it.

    Nothing is fetched unless `download` is true and the model is not on this machine yet.
    """

    def __init__(self, name: str, download: bool) -> None:
        self.name, self._model = name, _load(name, download)
        self.tokenizer = getattr(self._model, "tokenizer", None)
        self.max_seq_length, self.prompts = self._model.max_seq_length, self._model.prompts
        self.lock = ForkSafeLock()  # the tokenizer changes its own settings from call to call

    def encode(self, texts: list[str]) -> Array:
        return self._encode(texts, "document", ("document", "passage", "corpus"))

    def encode_query(self, texts: list[str]) -> Array:
        return self._encode(texts, "query", ("query",))

    def unrelated_cosine(self) -> float:
        """The mean cosine of texts that have nothing in common: near 0 for some models, and 0.8 for others."""
        vectors = unit_rows(self.encode(_UNRELATED))
        return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())

    def _encode(self, texts: list[str], task: str, prompt_names: tuple[str, ...]) -> Array:
        """On a CPU, a small batch of like lengths for each core is quicker than all cores on one large batch."""
        import torch

        prompt = next(filter(None, map(self.prompts.get, prompt_names)), None)

        def encode(batch: list[str], size: int) -> Array:
            vectors = self._model.encode(batch, prompt=prompt, task=task, batch_size=size, show_progress_bar=False)
            return np.asarray(vectors, np.float32)

        def encode_alone(places: list[int]) -> Array:
            torch.set_num_threads(thread_count() // workers)
            return encode([texts[place] for place in places], len(places))

        with self.lock:
            if len(texts) == 1 or self._model.device.type != "cpu":
                return encode(texts, 32)
            batches, threads = _batches(token_counts(self.tokenizer, texts)), torch.get_num_threads()
            workers = min(thread_count(), _MOST_WORKERS, len(batches))
            encode([""], 1)  # the tokenizer takes its settings now, and the workers then only read them
            try:
                vectors = np.concatenate(map_threads(encode_alone, batches, workers))
            finally:
                torch.set_num_threads(threads)
        return vectors[np.argsort(np.concatenate(batches))]


def _batches(lengths: list[int]) -> list[list[int]]:
    """The places of some texts, the longest first, in batches that need little padding."""
    batches: list[list[int]] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        if not batches or (len(batches[-1]) + 1) * lengths[batches[-1][0]] > _TOKENS_A_BATCH:
            batches.append([])
        batches[-1].append(place)
    return batches


def _load(name: str, download: bool) -> "SentenceTransformer":
    try:
        import sentence_transformers  # noqa: F401 (before anything is downloaded for it)
    except ImportError as error:
        raise InputError(
            f"The model {name} needs the semantic extra ({error}). "
            'In your clone of textsim, run: pip install ".[semantic]"'
        ) from error
    if os.path.isabs(name):
        if not os.path.isdir(name):
            raise InputError(f"There is no model folder at {name}. Put the model there, or embed with another.")
        return _open(name, Path(name))
    try:
        return _open(name, _snapshot(name, download=False))
    except InputError:  # it is not here, or its download was interrupted
        if not download:
            raise
    return _open(name, _snapshot(name, download=True))


def _snapshot(name: str, download: bool) -> Path:
    """The model's folder in Hugging Face's cache."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=not download))
    except Exception as error:  # of the hub, of its HTTP client or of the disk
        if download:
            fix = "Check the name and the network, or give a folder that holds the model"
            raise InputError(f"The model {name} could not be downloaded ({_first_line(error)}). {fix}.") from error
        fix = f"Download it with `textsim embed --model {name}`, or with Index.embed"
        raise InputError(f"The model {name} is not on this machine. {fix}.") from error


def _open(name: str, folder: Path) -> "SentenceTransformer":
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    # A module such as Dense would fall back on its pickle.
    if not any(folder.rglob("*.safetensors")) or any(
        not any(pickled.parent.glob("*.safetensors")) for pickled in folder.rglob("pytorch_model.bin")
    ):
        raise InputError(
            f"The model {name} lacks weights in safetensors, and textsim loads no pickles. Choose another."
        )
    options: dict[str, object] = {"use_safetensors": True}
    if not torch.accelerator.is_available():
        # bfloat16 is twice as quick as float32 where the processor has it, and far slower elsewhere.
        has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
        options |= (
            {"dtype": torch.bfloat16, "attn_implementation": "eager"} if has_bfloat16 else {"dtype": torch.float32}
        )
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        return SentenceTransformer(str(folder), trust_remote_code=False, local_files_only=True, model_kwargs=options)
    except Exception as error:  # files that are not what they should be can raise nearly anything
        raise InputError(
            f"The model {name} could not be loaded ({_first_line(error)}). "
            "It must be whole, made for sentence-transformers, and need no code of its own."
        ) from error
    finally:
        if had_bars:
            logging.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
