"""Each command, run once in a new process."""

from benchmarks.harness import COMMAND, run_program
from benchmarks.timings.index import DIMENSIONS
from benchmarks.timings.measure import once, words
from benchmarks.timings.routes import started
from textsim.io import write_table


def _job(arguments):
    return lambda corpus: once(run_program, COMMAND, *arguments(corpus))


def _changing(corpus):
    return corpus.copy(corpus.path)


def _names(corpus, count=None):
    path = corpus.new_path(".jsonl")
    write_table(path, ["name"], ([text[:30]] for text in corpus.texts[:count]))
    return path


def _upkeep(command, *arguments):
    return _job(lambda corpus: [command, "-i", corpus.shared(_changing), *arguments])


JOBS = {
    "index": _job(lambda corpus: ["index", corpus.source, "-i", corpus.new_path(".db")]),
    "search": _job(lambda corpus: ["search", "-i", corpus.path, "--", corpus.queries[0]]),
    "similar": _job(lambda corpus: ["similar", "-i", corpus.path, 0]),
    "classify": _job(lambda corpus: ["classify", "-i", corpus.path, "--label", "label", "--", corpus.queries[0]]),
    "info": _job(lambda corpus: ["info", "-i", corpus.path]),
    "suggest": _job(lambda corpus: ["suggest", "-i", corpus.path, "--", words(corpus)[0]]),
    "synonyms": _job(lambda corpus: ["synonyms", "-i", corpus.path]),
    "tokenize": _job(lambda corpus: ["tokenize", "--", corpus.texts[0]]),
    "compare": _job(lambda corpus: ["compare", "--text", "--", *corpus.texts[:2]]),
    "duplicates": _job(lambda corpus: ["duplicates", "-i", corpus.path]),
    "reuse": _job(lambda corpus: ["reuse", "-i", corpus.path]),
    "join, 1,000 names": _job(lambda corpus: ["join", _names(corpus, 1000), _names(corpus), "--json"]),
    "keywords, by a field": _job(lambda corpus: ["keywords", "-i", corpus.path, "--by", "label"]),
    "matrix": _job(lambda corpus: ["matrix", "-i", corpus.path, "-o", corpus.new_path(".npz")]),
    "delete": _upkeep("delete", 0),
    "compact": _upkeep("compact"),
    "rebuild": _upkeep("rebuild"),
    "check": _upkeep("check"),
    "embed": _upkeep("embed", "--dimensions", DIMENSIONS),
    "serve, until it answers": lambda corpus: corpus.shared(started)[0],
}
