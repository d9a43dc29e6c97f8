"""Label a text by the vote of its nearest stored documents."""

import json
from collections import Counter
from sqlite3 import Connection
from typing import Any, NamedTuple

from textsim.analysis.checks import check_text
from textsim.classify.voting import DEFAULT_POWER, check_vote, count_votes
from textsim.cluster.kdistance import sample_of
from textsim.engine.expanding import Widening
from textsim.engine.searching import Request, find_ids, search
from textsim.engine.session import Session
from textsim.engine.view import View
from textsim.errors import InputError
from textsim.search.conditions import parse_where
from textsim.search.results import Hit
from textsim.store.documents import fetch_rows


class Classification(NamedTuple):
    label: Any  # None if no labelled document has anything in common with the text
    probabilities: dict[Any, float]  # the shares of the vote, the winner first
    neighbours: list[Hit]


class Accuracy(NamedTuple):
    accuracy: float
    documents: int  # that were held out, one at a time
    baseline: float  # the share of the most frequent label among them


def _label(value: Any) -> Any:
    """A list or an object votes as a whole."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True) if isinstance(value, list | dict) else value


def _among_labelled(field: str, request: Request) -> Request:
    return request._replace(conditions=request.conditions + parse_where({check_text(field, "label"): {"!=": None}}))


def _require_labels(current: tuple[Connection, View] | None, request: Request) -> None:
    if current is None or not current[1].allowed(current[0], request.conditions[-1:]).any():
        field = request.conditions[-1].field
        raise InputError(f"No document has a label in the field {field!r}. Check its spelling and letter case.")


def classify_text(session: Session, text: str, field: str, request: Request, vote: str) -> Classification:
    power, request = check_vote(vote, DEFAULT_POWER), _among_labelled(field, request)
    hits = list(search(session, text, request, False, Widening()))
    if not hits:
        with session.reading() as current:
            _require_labels(current, request)
    return Classification(
        *count_votes([_label(hit.metadata[field]) for hit in hits], [hit.score for hit in hits], power), hits
    )


def held_out_accuracy(session: Session, field: str, request: Request, vote: str, sample: int | None) -> Accuracy:
    """Each sampled document is classified by all the others."""
    power, request = check_vote(vote, DEFAULT_POWER), _among_labelled(field, request)
    with session.reading() as current:
        _require_labels(current, request)
        assert current is not None
        connection, view = current
        numbers = view.snapshot.in_order()
        numbers = numbers[view.columns.passing(connection, request.conditions)[numbers]]
        values, codes = view.columns.column(connection, field)
        labels = dict(
            zip(view.snapshot.ids_of(numbers), (_label(values[code]) for code in codes[numbers].tolist()), strict=True)
        )
        documents = fetch_rows(connection, view.snapshot.rows[numbers[sample_of(len(numbers), sample)]].tolist())
        rankings = find_ids(connection, view, [each.text for each in documents], request._replace(k=request.k + 1))
    if not documents:
        raise InputError("No labelled document passes the filter. Loosen it.")
    right, truths = 0, [labels[each.id] for each in documents]
    for document, (ids, scores) in zip(documents, rankings, strict=True):
        others = [(labels[id], score) for id, score in zip(ids, scores, strict=True) if id != document.id][: request.k]
        right += (
            count_votes([label for label, _ in others], [score for _, score in others], power).label
            == labels[document.id]
        )
    return Accuracy(right / len(truths), len(truths), Counter(truths).most_common(1)[0][1] / len(truths))
