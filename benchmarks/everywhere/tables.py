"""Timings, by interface, job and collection, as Markdown."""

from benchmarks.harness import Row, duration, race, speed_up

_TITLES = {"library": "Library", "command": "Command", "http": "HTTP"}
_TARGET = 2


def _label(job):
    name, comma, variant = job.partition(", ")
    return f"`{name}`{comma}{variant}"


def sorted_rows(timings):
    """The lowest ratio first, and last the jobs without a peer."""
    ranked = sorted(timings.items(), key=lambda item: item[1].theirs / item[1].ours if item[1].peer else float("inf"))
    for (interface, job, collection), timing in ranked:
        cells = f"{_TITLES[interface]}: {_label(job)}", collection
        yield race(*cells, *timing, _TARGET) if timing.peer else Row(*cells, duration(timing.ours))


def _cell(timing):
    if timing is None:
        return ""
    return speed_up(timing.theirs / timing.ours) if timing.peer else f"({duration(timing.ours)})"


def ratio_table(timings, interface, jobs):
    """A cell is the peer's time over ours or, in brackets, our time where no peer ran."""
    collections = list(dict.fromkeys(collection for _, _, collection in timings))
    rows = [[_TITLES[interface], "Peer", *collections]]
    for job in jobs:
        found = [timings.get((interface, job, collection)) for collection in collections]
        if any(found):
            rows.append(
                [_label(job), next((each.peer for each in found if each and each.peer), ""), *map(_cell, found)]
            )
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join(["", head, "|---" * len(rows[0]) + "|", *body])
