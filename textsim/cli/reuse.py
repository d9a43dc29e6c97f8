"""`textsim reuse`: the passages that documents share, as a summary, a list, a report or a corpus without them."""

from functools import cache
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING

import click

from textsim.cli import options
from textsim.cli.cleaning import (
    against_option,
    check_report,
    name_written,
    plan_outputs,
    read_sides,
    refuse_partial_output,
    write_report,
)
from textsim.cli.output import complain, counted, line_width, print_json, printable, snippet, width, working
from textsim.reuse import MIN_LENGTH

if TYPE_CHECKING:
    from textsim import Index
    from textsim.reuse.cuts import Cut
    from textsim.reuse.find import Scan
    from textsim.reuse.overview import Overview, Reuser

_DOCUMENTS_SHOWN, _SOURCES_SHOWN, _PASSAGES_SHOWN = 10, 2, 5
_LEAST_ROOM = 24  # cells for a title beside its id


@click.command()
@options.paths_argument
@options.index_option
@against_option
@click.option(
    "--min-length", type=click.IntRange(1), default=MIN_LENGTH, help="The fewest letters of a passage, layout aside."
)
@click.option(
    "--max-gap",
    type=click.IntRange(0),
    help="Show two passages as one across an edit of so many letters.  [default: a quarter of --min-length]",
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    help="Write the corpus without its reused sentences and lines, and beside it what was cut.",
)
@click.option("--stored", is_flag=True, help="Write each document's id, text and metadata, not a copy of its table.")
@click.option(
    "--report",
    type=options.PATH,
    metavar="FILE.html",
    help="Write a page that shows documents beside their sources.",
)
@options.reading_options
@options.json_option
def reuse(
    paths: tuple[str, ...],
    index_path: Path | None,
    against: tuple[str, ...],
    min_length: int,
    max_gap: int | None,
    output: Path | None,
    stored: bool,
    report: Path | None,
    reading: options.Given,
    as_json: bool,
) -> None:
    """Find passages that stand in an earlier document too. The inputs are not changed."""
    from textsim import Analyzer
    from textsim.report.export import CUT, write_cut
    from textsim.reuse.find import scan
    from textsim.reuse.overview import overview

    outputs = plan_outputs(output, paths, index_path, reading, stored, CUT) if output else None
    if report:
        check_report(report)
    written = [*(outputs.paths if outputs else ()), *filter(None, [report])]
    index, others = read_sides(index_path, paths, against, reading, {}, written, analyzer=Analyzer(_no_terms))
    with working("Finding shared passages"):
        found = scan(index, others, min_length, with_sentences=bool(outputs))
    seen, passages = cache(lambda: overview(found)), cache(lambda: found.reuse(max_gap))
    # The files come first: printing ends the run if its reader, such as `head`, has left.
    if outputs:
        refuse_partial_output(outputs.paths[0])
        with working("Writing"):
            cuts, emptied = _plan_cuts(found, index)
            write_cut(index, cuts, outputs.paths[0], outputs.table, others)
    if report:
        from textsim.report.reuse import reuse_html

        with working("Writing the report"):
            page = reuse_html(index, others, seen(), passages(), paths, against)
        write_report(report, page)
    if as_json:
        print_json(each._asdict() for each in passages())
    else:
        _print_summary(seen(), index, others)
    if outputs:
        characters = sum(each.end - each.start for own in cuts.values() for each in own)
        left = f", which leaves {emptied:,} without text" if emptied else ""
        amount = f"{counted(characters, 'character')} from {counted(len(cuts), 'document')}"
        complain(f"Cut {amount}{left}. A sentence or line that is reused only in part stays.")
    name_written(outputs, report)


def _no_terms(text: str) -> list[str]:
    """Files are read into a temporary index only to be fetched from it."""
    return []


def _plan_cuts(found: "Scan", index: "Index") -> tuple[dict[str, list["Cut"]], int]:
    """The cuts by id, and how many documents they leave empty."""
    from textsim.report.export import stream_documents
    from textsim.reuse.cuts import find_cuts, reused_sentences

    cuts, emptied = {}, 0
    losing, ahead = tee(reused_sentences(found))
    for (id, sentences), document in zip(losing, stream_documents(index, (id for id, _ in ahead)), strict=True):
        cuts[id] = find_cuts(document.text, sentences)
        emptied += all(each.source_id is not None for each in sentences)
    return cuts, emptied


def _print_summary(seen: "Overview", index: "Index", against: "Index | None") -> None:
    from textsim.document import first_title
    from textsim.report.words import percent

    sources = index if against is None else against
    if seen.reusers:
        click.secho("Documents by their reused share:", bold=True)
        for each in seen.reusers[:_DOCUMENTS_SHOWN]:
            heading, document = f"  {percent(each.share):>5}  {printable(each.id)}", index[each.id]
            room = max(line_width() - width(heading) - 2, _LEAST_ROOM)
            click.echo(f"{heading}  {snippet(first_title(document.metadata) or document.text, [], room)}")
            click.secho(f"         {each.reused:,} of {each.letters:,} letters, from {_main_sources(each)}", dim=True)
        if len(seen.reusers) > _DOCUMENTS_SHOWN:
            click.echo(f"  and {len(seen.reusers) - _DOCUMENTS_SHOWN:,} more; --json lists every passage.")
        click.secho("\nThe most repeated passages:", bold=True)
        for passage in seen.repeated[:_PASSAGES_SHOWN]:
            reused = f"Reused in {counted(passage.documents, 'document')}"
            click.echo(f"  {reused}, first in {printable(passage.source_id)}:")
            click.echo(f"    {snippet(passage.excerpt(sources[passage.source_id].text), [], line_width() - 4)}")
        click.echo()
    where = "from an earlier document" if against is None else "from --against"
    click.echo(
        f"{len(seen.reusers):,} of {counted(seen.documents, 'document')} with a passage of {seen.min_length:,} letters "
        f"or more {where}: {seen.reused:,} of {counted(seen.letters, 'letter')} ({percent(seen.share)})."
    )


def _main_sources(reuser: "Reuser") -> str:
    from textsim.report.words import percent

    shown = [
        f"{printable(id)} ({percent(letters / reuser.letters)})" for id, letters in reuser.sources[:_SOURCES_SHOWN]
    ]
    others = len(reuser.sources) - len(shown)
    return ", ".join(shown) + (f" and {others:,} more" if others else "")


COMMANDS = (reuse,)
