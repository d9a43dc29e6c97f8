"""Each command in a new process, beside a script that does its job with the peers."""

import subprocess
import sys
import unicodedata
from functools import partial
from pathlib import Path

from scipy import sparse

from benchmarks.everywhere.analysing import tokeniser_name
from benchmarks.everywhere.modelling import DIMENSIONS
from benchmarks.everywhere.requests import servers
from benchmarks.everywhere.spelling import typos
from benchmarks.everywhere.timing import Timing, once
from benchmarks.harness import cores
from benchmarks.indexing import COMMAND

_SCRIPT = Path(__file__).parents[1] / "rivals" / "commands.py"


def _seconds(*command):
    """One run each: there are many commands, and they all show the same start."""
    return once(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))[0]


def _script(trial, command, *arguments):
    return _seconds(sys.executable, "-P", _SCRIPT, command, "korean" if trial.is_korean else "english", *arguments)


def _race(trial, ours, peer="", theirs=()):
    """Both begin with the command's name."""
    return Timing(_seconds(COMMAND, *ours), *((peer, _script(trial, ours[0], *theirs)) if theirs else ()))


def _changing(trial):
    return trial.copy(trial.path)


def _counts(trial):
    sparse.save_npz(path := trial.new_path(".npz"), trial.their_counts[0], compressed=False)
    return path


def _their_indexing(trial):
    """Their start, and the time that the work takes in this process."""
    return _script(trial, "search", trial.their_path, "") + trial.their_reading + trial.their_building


def _index(trial):
    ours = _seconds(COMMAND, "index", trial.source, "-i", trial.new_path(".db"))
    return Timing(ours, "tantivy", trial.shared(_their_indexing))


def _rebuild(trial):
    return Timing(_upkeep("rebuild", trial).ours, "tantivy", trial.shared(_their_indexing))


def _upkeep(command, trial):
    return _race(trial, [command, "-i", trial.shared(_changing)])


def _ask(command, options, argument, trial):
    asked = [argument(trial)] if argument else []
    return _race(trial, [command, "-i", trial.path, *options, "--", *asked], "tantivy", [trial.their_path, *asked])


def _query(trial):
    return trial.queries[0]


def _delete(trial):
    return _race(trial, ["delete", "-i", trial.shared(_changing), 0], "tantivy", [trial.copy(trial.their_path), 0])


def _suggest(trial):
    path, word = trial.new_path(".txt"), typos(trial, 0).timed[0]
    path.write_text(unicodedata.normalize("NFD", "\n".join(trial.frequencies)), "utf-8")
    return _race(trial, ["suggest", "-i", trial.path, "--max-distance", 2, "--", word], "rapidfuzz", [path, word])


def _tokenize(trial):
    return _race(trial, ["tokenize", "--", trial.texts[0]], tokeniser_name(trial), trial.texts[:1])


def _compare(trial):
    return _race(trial, ["compare", "--text", "--", *trial.texts[:2]], "rapidfuzz", trial.texts[:2])


def _duplicates(trial):
    theirs = [] if trial.is_large else [trial.shared(_counts), cores()]
    return _race(trial, ["duplicates", "-i", trial.path], "sparse_dot_topn", theirs)


def _matrix(trial):
    ours = ["matrix", "-i", trial.path, "--sublinear-tf", "-o", trial.new_path(".npz")]
    return _race(trial, ours, "SciPy", [trial.shared(_counts), trial.new_path(".npz")])


def _embed(trial):
    if not trial.is_large:
        ours = ["embed", "-i", trial.copy(trial.path), "--dimensions", DIMENSIONS]
        return _race(trial, ours, "SciPy", [trial.shared(_counts), DIMENSIONS, trial.new_path(".npy")])


JOBS = {
    "index": _index,
    "search": partial(_ask, "search", [], _query),
    "similar": partial(_ask, "similar", [], lambda _: "0"),
    "classify": partial(_ask, "classify", ["--label", "label"], _query),
    "info": partial(_ask, "info", [], None),
    "suggest": _suggest,
    "tokenize": _tokenize,
    "compare": _compare,
    "duplicates": _duplicates,
    "matrix": _matrix,
    "embed": _embed,
    "delete": _delete,
    "compact": partial(_upkeep, "compact"),
    "rebuild": _rebuild,
    "check": partial(_upkeep, "check"),
    "serve, until it answers": lambda trial: trial.shared(servers).starting,
}
