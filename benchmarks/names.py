"""The fuzzy join: how often it is right, on English tasks and on Korean names with slips, and how fast it is."""

import json
import lzma
import random
import re
from functools import partial
from statistics import mean

import numpy as np
import pandas
import xlrd
from rapidfuzz import fuzz, process, utils
from string_grouper import match_strings

import textsim
from benchmarks.harness import Row, cores, duration, race, timed
from benchmarks.words import with_slip
from textsim.analysis.hangul import is_syllable

SCORERS = ("ratio", "partial_ratio", "token_sort_ratio", "token_set_ratio", "WRatio")
FORMS = ("(주){}", "㈜{}", "{} 주식회사", "(재){}", "사단법인 {}")


def english_tasks(data):
    """Each is (names, reference, truth). The settings were chosen on the tasks at even positions."""
    with lzma.open(data.folder / "names" / "tasks.jsonl.xz") as lines:
        return [(task["names"], task["reference"], task["truth"]) for task in map(json.loads, lines)]


def messy(name, chance, has_form):
    """The name with up to two slips. Its words may be reordered or run together, and it may gain a legal form."""
    words = name.split()
    if len(words) > 1 and chance.random() < 0.25:
        cut = chance.randrange(1, len(words))
        name = " ".join(words[cut:] + words[:cut])
    for _ in range(chance.choice((0, 1, 1, 2))):
        places = [place for place, character in enumerate(name) if is_syllable(character)]
        if places:
            place = chance.choice(places)
            name = name[:place] + ("" if chance.random() < 0.2 else with_slip(name[place], chance)) + name[place + 1 :]
    if chance.random() < 0.5:
        name = name.replace(" ", "")
    return chance.choice(FORMS).format(name) if has_form and chance.random() < 0.3 else name


def korean_task(names, count, has_form):
    """Of names that differ only in spaces and punctuation, one is kept."""
    reference, chance = list({re.sub(r"\W", "", name): name for name in names}.values()), random.Random(0)
    truth = chance.sample(range(len(reference)), min(count, len(reference)))
    return [messy(reference[row], chance, has_form) for row in truth], reference, truth


def korean_tasks(data, titles):
    libraries = xlrd.open_workbook(data.folder / "files" / "libraries.xls").sheet_by_index(0).col_values(0)[1:]
    return {"libraries": korean_task(libraries, 1000, True), "statute titles": korean_task(titles[:5000], 500, False)}


def ours(names, reference):
    return {link.left: link.right for link in textsim.fuzzy_join(names, reference, threshold=0)}


def by_rapidfuzz(scorer, names, reference):
    scores = process.cdist(names, reference, scorer=getattr(fuzz, scorer), processor=utils.default_process, workers=-1)
    return dict(enumerate(scores.argmax(axis=1).tolist()))


def by_string_grouper(names, reference, least=0.01):
    pairs = match_strings(
        pandas.Series(names),
        pandas.Series(reference),
        min_similarity=least,
        max_n_matches=1,
        number_of_processes=cores(),
    )
    return dict(zip(pairs["left_index"], pairs["right_index"], strict=True))


def accuracy(tool, task):
    names, reference, truth = task
    found = tool(names, reference)
    return mean(found.get(row) == right for row, right in enumerate(truth) if right is not None)


def half_matched(task):
    """Take the matches of half the names out of the reference. Returns the right links, all links and the matches."""
    names, reference, truth = task
    known = [(name, right) for name, right in zip(names, truth, strict=True) if right is not None]
    rights = sorted({right for _, right in known})
    removed = set(random.Random(0).sample(rights, len(rights) // 2))
    kept = [row for row in range(len(reference)) if row not in removed]
    links = textsim.fuzzy_join([name for name, _ in known], [reference[row] for row in kept])
    correct = sum(kept[link.right] == known[link.left][1] for link in links)
    return correct, len(links), sum(right not in removed for _, right in known)


def _accuracy_rows(english, korean):
    tools = {"": ours, "string_grouper": by_string_grouper, "rapidfuzz": partial(by_rapidfuzz, "token_set_ratio")}
    scores = {name: [accuracy(tool, task) for task in english] for name, tool in tools.items()}
    for label, part in (
        ("all 25", slice(None)),
        ("13 for tuning", slice(0, None, 2)),
        ("12 others", slice(1, None, 2)),
    ):
        own, *others = (mean(each[part]) for each in scores.values())
        peers = ", ".join(f"{name} {score:.3f}" for name, score in zip(list(tools)[1:], others, strict=True))
        target = "0.74" if part == slice(None) else ""
        yield Row("Mean top-1 accuracy", f"names, {label}", f"{own:.3f}", peers, "", target, own >= 0.74 or not target)
    for label, task in korean.items():
        own = 1 - accuracy(ours, task)
        least, scorer = min((1 - accuracy(partial(by_rapidfuzz, each), task), each) for each in SCORERS)
        peer, result = f"rapidfuzz `{scorer}` {least:.1%}", f"{own / least:.2f} of its errors" if least else ""
        yield Row("Wrong top-1, with slips", label, f"{own:.1%}", peer, result, "0.5", own <= least / 2)


def _precision_rows(english, korean):
    groups = {"names, 13 for tuning": english[::2], "names, 12 others": english[1::2]}
    for label, tasks in (groups | {label: [task] for label, task in korean.items()}).items():
        correct, links, matches = np.sum([half_matched(task) for task in tasks], axis=0)
        precision, recall = f"precision {correct / links:.3f}", f"recall {correct / matches:.3f}"
        yield Row("Default cut, half unmatched", label, precision, "", recall, "0.95", correct / links >= 0.95)


def shortened(titles):
    """A fifth of the titles, each less one character."""
    chance = random.Random(0)
    cuts = ((title, chance.randrange(len(title))) for title in titles[: len(titles) // 5])
    return [title[:place] + title[place + 1 :] for title, place in cuts]


def _speed_rows(titles):
    names = shortened(titles)
    size, sample = f"{len(names):,} against {len(titles):,} titles", names[:: max(len(names) // 500, 1)]
    seconds = min(timed(textsim.fuzzy_join, names, titles)[0] for _ in range(3))
    peer = min(timed(by_string_grouper, names, titles, 0.7)[0] for _ in range(2))
    yield race("`fuzzy_join`", size, seconds, "string_grouper", peer, 2)
    peer = timed(process.cdist, sample, titles, scorer=fuzz.ratio, dtype=np.uint8, workers=-1)[0]
    yield race("`fuzzy_join`", size, seconds, "rapidfuzz `cdist`, scaled,", peer * len(names) / len(sample), 30)
    # Each law gets the article headings of nine others, which makes ten times as many titles.
    parts = [title.partition(" (") for title in titles]
    many = [f"{parts[row][0]} ({parts[row - shift][2]}" for shift in range(10) for row in range(len(parts))]
    random.Random(0).shuffle(many)
    names = shortened(many)
    larger = timed(textsim.fuzzy_join, names, many)[0]
    size = f"{len(names):,} against {len(many):,} titles"
    yield Row("`fuzzy_join`", size, duration(larger), "", f"{larger / seconds:.0f} times as long")


def run(data):
    titles = [record["title"] for record in data.records("statutes")]
    english, korean = english_tasks(data), korean_tasks(data, titles)
    yield from _accuracy_rows(english, korean)
    yield from _precision_rows(english, korean)
    yield from _speed_rows(titles)
