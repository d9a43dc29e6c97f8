"""What `duplicates` and `reuse` share: reading the input and `--against`, and checking the outputs before any work."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from textsim.cli import options
from textsim.cli.output import complain
from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim import Analyzer, Index
    from textsim.io.write import TableFile
    from textsim.report.export import Record

_SQLITE_MAGIC = b"SQLite format 3\0"

against_option = click.option(
    "--against",
    multiple=True,
    metavar="PATH",
    callback=options.expand_paths,
    help="Compare the documents only with those of this file, folder or index, and not with each other.",
)


def _is_index(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def saved_sources(against: Sequence[str], paths: Sequence[str], reading: options.Given) -> "Index | None":
    """The index that `--against` names, or else None. A file on both sides is refused, as all of it would match."""
    from textsim.io import find_files

    if any(map(_is_index, against)):
        if len(against) > 1:
            raise click.UsageError("--against takes files and folders, or one index.")
        return options.open_index(Path(against[0]))
    if against and paths:
        own, theirs = (find_files(each, reading.get("exclude", ()), reading.get("format")) for each in (paths, against))
        _refuse_shared(*([file.source_path or file.path for file in each.files] for each in (own, theirs)))
    return None


def _refuse_shared(own: Sequence[str], theirs: Sequence[str]) -> None:
    shared = set(own).intersection(theirs)
    if shared:
        raise InputError(f"{min(shared)} is on both sides, and would match itself. Give --against only other files.")


def read_sides(
    index_path: Path | None,
    paths: Sequence[str],
    against: Sequence[str],
    reading: options.Given,
    analysis: options.Given,
    written: Sequence[Path],
    fields: options.Fields = None,
    analyzer: "Analyzer | None" = None,
) -> tuple["Index", "Index | None"]:
    """The input, and the documents of `--against`. Files on both sides are read with the same options.

    Raises:
        InputError: If a file of `--against` cannot be read, or a path that is to be `written` belongs to either side.
    """
    sources = saved_sources(against, paths, reading)
    if sources is not None and not (analysis or analyzer):  # with its own analyzer, an index is not analysed again
        analyzer = dataclasses.replace(sources.analyzer, bigrams=False)
    own_reading = reading if paths or sources is not None or not against else {}
    index = options.index_or_files(
        index_path, paths, own_reading, analysis, fields, for_searching=False, analyzer=analyzer
    )
    if sources is not None and index.path:
        _refuse_shared([os.path.realpath(index.path)], [os.path.realpath(against[0])])
    if sources is None and against:
        sources = _read_sources(against, reading, analyzer or dataclasses.replace(index.analyzer, bigrams=False))
        _refuse_shared(index.files(), sources.files())
    if sources is not None and not len(sources):
        complain("--against has no documents, so nothing can match.")
    for path in written:
        for side in (index,) if sources is None else (index, sources):
            options.refuse_overwriting_input(path, side)
    return index, sources


def _read_sources(against: Sequence[str], reading: options.Given, analyzer: "Analyzer") -> "Index":
    """All of them or none, since a result that misses some sources would pass for an all-clear."""
    meta = click.get_current_context().meta
    input_failed = meta.pop("failed", False)
    sources = options.index_or_files(None, against, reading, {}, for_searching=False, analyzer=analyzer)
    if meta.get("failed"):
        hint = " To give it other options than the input, index it, and name the index." * bool(reading)
        raise InputError(f"Nothing was compared, since a file of --against could not be read.{hint}")
    meta["failed"] = input_failed
    return sources


def check_report(report: Path) -> None:
    from textsim.io.drafts import check_place

    if report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so name it {report.stem or 'report'}.html.")
    check_place(report)


def write_report(report: Path, page: str) -> None:
    from textsim.io import replacing

    with replacing(report) as draft:
        draft.write_text(page, "utf-8")


def name_written(outputs: "Outputs | None", report: Path | None) -> None:
    if outputs:
        complain(f"Wrote {' and '.join(map(str, outputs.paths))}.")
    if report:
        complain(f"Wrote {report}.")


def refuse_partial_output(output: Path) -> None:
    if click.get_current_context().meta.get("failed"):
        raise InputError(f"{output} was not written, since it would lack the files that could not be read.")


class Outputs(NamedTuple):
    """What `--output` is to write."""

    paths: tuple[Path, Path]  # the cleaned corpus, and its record
    table: "TableFile | None"  # the one input, if the cleaned corpus is a copy of it
    names_only: bool = False  # for files that are documents themselves


def plan_outputs(
    output: Path, paths: Sequence[str], index_path: Path | None, reading: options.Given, stored: bool, record: "Record"
) -> Outputs:
    """Decide what the output holds, and refuse one that cannot be written, before any document is read."""
    from textsim.io import ReadOptions, is_table
    from textsim.io.write import TableFile
    from textsim.report.export import check_outputs, table_to_copy

    if not paths:
        index = options.open_index(index_path)
        options.refuse_overwriting_input(output, index)
        table = None if stored else table_to_copy(index, output)
        if table is None and not stored:
            complain(f"{output} will hold the stored documents: the id, text and metadata of each.")
        return Outputs(check_outputs(output, table, record), table)
    files = [path for path in paths if os.path.isfile(path)]
    table = None
    if len(files) == len(paths) == 1 and not stored:
        table = TableFile.at(files[0], ReadOptions(**{name: reading[name] for name in reading.keys() - {"exclude"}}))
    options.refuse_overwriting_input(output)
    if table and table.path.stat().st_size == 0:
        raise InputError(f"{files[0]} is empty, so there is no table to clean. Nothing was written.")
    has_prose = not all(is_table(path, reading.get("format")) for path in files)
    names_only = any(map(os.path.isdir, paths)) or (has_prose and reading.get("split", "file") == "file")
    return Outputs(check_outputs(output, table, record), table, names_only and not stored)
