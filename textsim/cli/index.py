"""Commands that build, change and inspect an index."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

import textsim
from textsim.choices import DEFAULT_MODEL
from textsim.cli import options
from textsim.cli.models import embed_with_progress
from textsim.cli.output import complain, counted, print_json, print_table, printable, working

if TYPE_CHECKING:
    from textsim.engine.sync.run import SyncReport

_NAMES_SHOWN = 5


@click.command("index")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", callback=options.expand_paths)
@options.index_option
@click.option("--prune", is_flag=True, help="Delete the documents of files that are gone from the given folders.")
@click.option("--prune-empty", is_flag=True, help="Like --prune, and also for folders that have no files left.")
@click.option("--semantic", is_flag=True, help="Search by meaning too. This downloads a model, once.")
@click.option("--model", metavar="NAME", help=f"For --semantic, a model's name or folder.  [default: {DEFAULT_MODEL}]")
@options.reading_options
@options.fields_option
@options.analysis_options
@options.json_option
def index_files(
    paths: tuple[str, ...],
    index_path: Path | None,
    prune: bool,
    prune_empty: bool,
    semantic: bool,
    model: str | None,
    reading: options.Given,
    fields: options.Fields,
    analysis: options.Given,
    as_json: bool,
) -> None:
    """Index files and folders, or bring their index up to date.

    How each file and folder is read is remembered, and so is the model, so later runs need only the options that
    change.
    """
    path = index_path or options.DEFAULT_INDEX
    with textsim.Index(path) as index:
        stored = index.info()["analyzer"] if analysis and index.exists() else None
    with textsim.Index(path, options.make_analyzer(analysis, stored), fields=fields) as index:
        report = options.sync_with_progress(index, paths, prune=prune, prune_empty=prune_empty, embed=False, **reading)
        if as_json:
            print_json([dataclasses.asdict(report)])
        else:
            _summarise(report, prune)
            _name_files_gone_elsewhere(index, paths, report)
            click.echo(printable(f"{path} holds {counted(len(index), 'document')}."))
        vectors = index.info()["vectors"] or {}
        is_asked = semantic or model is not None
        if is_asked or (vectors.get("model") and vectors["waiting"]):
            name = (vectors.get("model") or DEFAULT_MODEL) if model is None else model
            embed_with_progress(index, name, download=is_asked)
            if not as_json:
                click.echo(printable(f"It searches by meaning too, with {name}."))


def _summarise(report: "SyncReport", is_pruning: bool) -> None:
    kinds = {"new": report.added, "changed": report.changed, "unchanged": report.unchanged, "pruned": report.pruned}
    kinds |= {
        "empty": report.empty,
        "unsupported": report.unsupported,
        "excluded": report.excluded,
        "failed": report.errors,
    }
    files = ", ".join(f"{len(names):,} {kind}" for kind, names in kinds.items() if names) or "none"
    removed = f" and removed {report.removed:,}" if report.removed else ""
    click.echo(f"Indexed {counted(report.documents, 'document')}{removed}. Files: {files}.")
    gone = "Gone from the disk but still in the index" + ("" if is_pruning else " (--prune deletes them)")
    for label, names in (("Unsupported", report.unsupported), ("Empty", report.empty), (gone, report.missing)):
        if names:
            more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
            complain(f"{label}: {', '.join(names[:_NAMES_SHOWN])}{more}")


def _name_files_gone_elsewhere(index: "textsim.Index", paths: tuple[str, ...], report: "SyncReport") -> None:
    """Warn of indexed files outside `paths` that are gone, since their documents still turn up in searches."""
    from textsim.io.paths import is_gone, source_folders

    surveyed, named = source_folders(paths), set(report.missing)
    gone = [path for path in index.files() if not path.startswith(surveyed) and path not in named and is_gone(path)]
    if gone:
        complain(
            f"The index also holds {counted(len(gone), 'file')} no longer on the disk, such as {gone[0]}. "
            "To delete them, use --prune on a folder above them, or --prune-empty on an empty folder in their place."
        )


@click.command()
@click.argument("ids", type=options.text, nargs=-1, required=True, metavar="ID...")
@options.index_option
@options.json_option
def delete(ids: tuple[str, ...], index_path: Path | None, as_json: bool) -> None:
    """Delete documents. If any id is unknown, none is deleted."""
    count = options.open_index(index_path).delete(ids)
    _report(as_json, {"deleted": count}, f"Deleted {counted(count, 'document')}.")


@click.command()
@options.index_option
@options.json_option
def info(index_path: Path | None, as_json: bool) -> None:
    """Show an index's size and settings."""
    facts = options.open_index(index_path).info()
    if as_json:
        print_json([facts])
        return
    facts |= facts.pop("analyzer")
    for name in ("user_words", "stop_words"):
        facts[name] = len(facts[name])

    def shown(value: object) -> str:
        if isinstance(value, str):
            return value
        return f"{value:,}" if type(value) is int else json.dumps(value, ensure_ascii=False)

    print_table([[name.replace("_", " "), printable(shown(value))] for name, value in facts.items()])


@click.command()
@options.index_option
@options.json_option
def check(index_path: Path | None, as_json: bool) -> None:
    """Verify that an index is whole and that its counts follow from its text."""
    index = options.open_index(index_path)
    with working("Checking"):
        index.check()
    _report(
        as_json, {"sound": True, "documents": len(index)}, f"The index is sound: {counted(len(index), 'document')}."
    )


@click.command()
@options.index_option
@options.fields_option
@options.analysis_options
@options.json_option
def rebuild(index_path: Path | None, fields: options.Fields, analysis: options.Given, as_json: bool) -> None:
    """Remake an index from its stored text. Settings that are not given stay as they are."""
    index = options.open_index(index_path)
    with working("Rebuilding"):
        index.rebuild(options.make_analyzer(analysis, index.info()["analyzer"]), fields=fields)
    _report(as_json, index.info(), f"Rebuilt {counted(len(index), 'document')}.")


@click.command()
@options.index_option
@options.json_option
def compact(index_path: Path | None, as_json: bool) -> None:
    """Give back the room that deleted documents took."""
    index = options.open_index(index_path)
    before = index.info()["bytes"]
    with working("Compacting"):
        index.compact()
    facts = index.info()
    _report(as_json, facts, f"Compacted from {before / 1e6:,.1f} MB to {facts['bytes'] / 1e6:,.1f} MB.")


def _report(as_json: bool, facts: Mapping[str, object], sentence: str) -> None:
    if as_json:
        print_json([facts])
    else:
        click.echo(sentence)


COMMANDS = (index_files, delete, info, check, rebuild, compact)
