"""Label a text by the vote of its nearest stored documents."""

import functools
import json
from collections import Counter
from typing import Any, NamedTuple

from textsim.choices import Vote
from textsim.classify.vote import DEFAULT_POWER, check_vote, count_votes
from textsim.cluster.kdistance import sample_of
from textsim.engine.query.parse import ExpansionOptions
from textsim.engine.query.search import Request, find_ids, rank_stored, search
from textsim.engine.read.reader import Reader
from textsim.engine.read.sources import SOURCE_FIELDS
from textsim.engine.session import Session
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.search.results import Hit
from textsim.store.documents import fetch_entries
from textsim.validation import check_text
from textsim.where.conditions import parse_where


class Classification(NamedTuple):
    """The result of `Index.classify`.

    Attributes:
        label: The winning label, or None if no labelled document has anything in common with the text.
        probabilities: Each label's share of the vote, the winner first.
        neighbours: The documents that voted, nearest first.
    """

    label: Any
    probabilities: dict[Any, float]
    neighbours: list[Hit]


class Accuracy(NamedTuple):
    """The result of `Index.classification_accuracy`.

    Attributes:
        accuracy: The share of the documents whose label the others gave correctly.
        documents: How many documents were held out, one at a time.
        baseline: The share of the most frequent label among them.
    """

    accuracy: float
    documents: int
    baseline: float


def _label(value: object) -> object:
    """A metadata value as a label. A list or an object becomes its JSON, so that it is hashable."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True) if isinstance(value, list | dict) else value


def _among_labelled(field: str, request: Request) -> Request:
    """The request for a text's neighbours, with one more filter in last place: that the field has a value."""
    is_labelled = parse_where({check_text(field, "label"): {"!=": None}})
    return request._replace(conditions=request.conditions + is_labelled, is_typed=False)


def _require_labels(reader: Reader, request: Request) -> None:
    field = request.conditions[-1].field
    reader.columns.refuse_source_field(reader.connection, field, "label")
    if not reader.allowed(request.conditions[-1:]).any():
        raise InputError(f"No document has a label in the field {field!r}. Check its spelling and letter case.")


def classify_text(session: Session, text: str, field: str, request: Request, vote: Vote) -> Classification:
    power, request = check_vote(vote, DEFAULT_POWER), _among_labelled(field, request)
    hits = list(search(session, text, request, False, ExpansionOptions()))
    if not hits or field in SOURCE_FIELDS:
        with session.reading() as reader:
            _require_labels(reader, request)
    return Classification(
        *count_votes([_label(hit.metadata[field]) for hit in hits], [hit.score for hit in hits], power), hits
    )


def _neighbours(reader: Reader, chosen: Array, among: Array, request: Request) -> list[tuple[list[int], list[float]]]:
    """The numbers and scores of what each chosen document finds."""
    if request.vectors:  # an encoder needs the texts
        texts = [entry[1] for entry in fetch_entries(reader.connection, reader.directory.rows[chosen].tolist())]
        found = find_ids(reader, texts, request)
        by_id = dict(zip(reader.directory.ids_of(among), among.tolist(), strict=True))
        return [([by_id[id] for id in ids], scores) for ids, scores in zip(found.ids, found.scores, strict=True)]
    ranking = rank_stored(reader, chosen, request)
    return [(ranking.documents[row].tolist(), ranking.scores[row].tolist()) for row in ranking.rows()]


def held_out_accuracy(session: Session, field: str, request: Request, vote: Vote, sample: int | None) -> Accuracy:
    """Classify each sampled document by all the others, and count how often that gives its own label."""
    power, request = check_vote(vote, DEFAULT_POWER), _among_labelled(field, request)
    with session.reading() as reader:
        _require_labels(reader, request)
        numbers = reader.directory.in_order()
        numbers = numbers[reader.passing(request.conditions)[numbers]]
        chosen = numbers[sample_of(len(numbers), sample)]
        if not len(chosen):
            raise InputError("No labelled document passes the filter. Loosen it.")
        values, codes = reader.column(field)
        rankings = _neighbours(reader, chosen, numbers, request._replace(k=request.k + 1))
    label_of = functools.cache(lambda code: _label(values[code]))
    right, truths = 0, list(map(label_of, codes[chosen].tolist()))
    for number, truth, (others, scores) in zip(chosen.tolist(), truths, rankings, strict=True):
        if number in others:
            del scores[others.index(number)]
            others.remove(number)
        labels = list(map(label_of, map(codes.item, others[: request.k])))
        right += count_votes(labels, scores[: request.k], power).label == truth
    return Accuracy(right / len(truths), len(truths), Counter(truths).most_common(1)[0][1] / len(truths))
