"""Options that several commands share, and the objects that they stand for."""

import functools
import glob
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

import textsim
from textsim.choices import Split, TokenizerName
from textsim.cli.output import complain, counted, progress_bar
from textsim.document import TITLE_WEIGHT
from textsim.errors import InputError
from textsim.runtime.memory import return_freed_arrays

if TYPE_CHECKING:
    from textsim.engine.sync.run import SyncReport

DEFAULT_INDEX = Path("index/default.db")
_SHELL_EXPANDS = os.name != "nt"  # Windows' shells leave ~ and wildcards to the program

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
Given = dict[str, Any]  # the options of one group that the user gave, by name
Fields = dict[str, float] | None


def text(argument: str) -> str:
    """The type of an argument that is text and not a file name. An ASCII locale leaves its UTF-8 undecoded."""
    return argument.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def _with_home(path: str) -> str:
    return path if _SHELL_EXPANDS or path.replace("\\", "/").split("/")[0] != "~" else os.path.expanduser(path)


def expand_paths(context: click.Context, option: click.Parameter, paths: Sequence[str]) -> tuple[str, ...]:
    """The callback of an argument that takes several paths. Brackets, as in `[공지]*.hwp`, are part of a name."""
    if _SHELL_EXPANDS:
        return tuple(paths)
    return tuple(
        match
        for path in map(_with_home, paths)
        for match in sorted(glob.glob(path.replace("[", "[[]"), recursive=True)) or [path]
    )


class _PathType(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(_with_home(os.fspath(value)), param, ctx)


PATH = _PathType(path_type=Path)
WORD_LIST = _PathType(dir_okay=False, allow_dash=True)


def _bundle(name: str, *options: tuple[str, dict[str, Any]]) -> Decorator:
    """Add options to a command, which receives those that were given as one dict."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**arguments: object) -> None:
            keys = [flag.split("/")[0].removeprefix("--").replace("-", "_") for flag, _ in options]
            values = {key: arguments.pop(key) for key in keys}
            given = {key: value for key, value in values.items() if value not in (None, ())}
            command(**arguments, **{name: given})

        decorated: Command = bundled
        for flag, settings in reversed(options):
            decorated = click.option(flag, **settings)(decorated)
        return decorated

    return decorate


index_option = click.option(
    "-i", "--index", "index_path", type=PATH, help=f"The index file.  [default: {DEFAULT_INDEX}]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", callback=expand_paths)
reading_options = _bundle(
    "reading",
    ("--text-column", {"multiple": True, "help": "A table's column with the text. Repeat it to join several."}),
    ("--id-column", {"help": "A table's column with the ids."}),
    ("--prefix-ids/--no-prefix-ids", {"default": None, "help": "Put each file's path before its ids."}),
    ("--split", {"type": click.Choice(get_args(Split)), "help": "What a document is, outside tables."}),
    ("--encoding", {"help": "Needed only beyond UTF-8, CP949 and UTF-16."}),
    ("--format", {"help": "The format of standard input (-), or of a file with another suffix."}),
    ("--exclude", {"multiple": True, "metavar": "GLOB", "help": "Leave out files or folders."}),
)
_WORD_LISTS = (
    ("--user-words", {"type": WORD_LIST, "help": "Words to keep whole, one a line."}),
    ("--stop-words", {"type": WORD_LIST, "help": "Terms to drop, one a line; or korean, for the built-in list."}),
)
word_list_options = _bundle("analysis", *_WORD_LISTS)
analysis_options = _bundle(
    "analysis",
    ("--tokenizer", {"type": click.Choice(get_args(TokenizerName)), "help": "How to cut text.  [default: okt]"}),
    ("--tags", {"help": "content (the default), all, or Okt's tags such as Noun,Verb."}),
    ("--stem/--no-stem", {"default": None, "help": "Give verbs and adjectives in dictionary form, as by default."}),
    *_WORD_LISTS,
    ("--min-term-length", {"type": click.IntRange(1), "help": "Drop the terms with fewer characters."}),
    ("--ngrams", {"type": (int, int), "metavar": "MIN MAX", "help": "Make terms of this many tokens."}),
)


def _parse_fields(context: click.Context, option: click.Parameter, values: Sequence[str]) -> Fields:
    pairs = [value.rsplit("=", 1) if "=" in value else (value, TITLE_WEIGHT) for value in values if value]
    weights = {name: click.types.convert_type(float).convert(weight, option, context) for name, weight in pairs}
    return weights if values else None


def _parse_where(context: click.Context, option: click.Parameter, values: Sequence[str]) -> dict[str, Any] | None:
    if not values:
        return None
    from textsim.where.conditions import parse_filters  # it loads numpy

    try:
        return parse_filters(values)
    except InputError as error:
        raise click.BadParameter(str(error)) from error


fields_option = click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME[=WEIGHT]",
    callback=_parse_fields,
    help="Search this column too, at twice the text's weight or as given; '' for none.  [default: title or 제목]",
)
where_option = click.option(
    "--where",
    multiple=True,
    metavar="FIELD=VALUE",
    callback=_parse_where,
    help="Filter by metadata, with =, !=, <, <=, > or >=. Repeat FIELD=VALUE for one of several values.",
)


def make_analyzer(analysis: Given, stored: dict[str, Any] | None = None) -> "textsim.Analyzer | None":
    """The stored settings with the given options on top, or None if no option was given."""
    if not analysis:
        return None
    given = dict(analysis)
    for name in given.keys() & {"user_words", "stop_words"}:
        if (name, given[name]) != ("stop_words", "korean") or os.path.exists("korean"):
            given[name] = [word for each in textsim.read(given[name], format="txt") for word in each.text.split()]
    if given.get("tags") not in (None, "content", "all"):
        given["tags"] = [tag.strip() for tag in given["tags"].split(",")]
    for flag, name in (("ngrams", "ngram_range"), ("min_term_length", "min_length")):
        if flag in given:
            given[name] = given.pop(flag)
    settings = dict(stored or {})
    if given.get("tokenizer", settings.get("tokenizer")) != settings.get("tokenizer"):
        settings = {}  # another tokenizer has other defaults
    if given.get("tags", settings.get("tags")) != settings.get("tags"):
        settings.pop("bigrams", None)
    return textsim.Analyzer(**settings | given)


def open_index(path: Path | None, **settings: Any) -> "textsim.Index":
    """An index that exists. It is closed when the command ends."""
    path = path or DEFAULT_INDEX
    if not path.exists():
        raise InputError(f"There is no index at {path}. Build one with `textsim index PATH...`, or name one with -i.")
    index = click.get_current_context().with_resource(textsim.Index(path, **settings))
    if not index.exists():
        raise InputError(f"{path} holds no index. Build one with `textsim index PATH...`.")
    return index


def sync_with_progress(index: "textsim.Index", paths: Sequence[str], **options: Any) -> "SyncReport":
    """Sync with a progress bar. Bad files are reported at once, and make the command's exit status 1."""
    with progress_bar() as show:

        def progress(documents: int, finished: int, files: int) -> None:
            show(f"Indexing: {counted(documents, 'document')}", finished / files if files > 1 else None)

        report = index.sync(paths, progress=progress, **options)
    for error in report.errors:
        complain(f"Error: {error}")
    if report.errors:
        click.get_current_context().find_root().meta["failed"] = True
    return report


def index_or_files(
    index_path: Path | None,
    paths: Sequence[str],
    reading: Given,
    analysis: Given,
    fields: Fields = None,
    scratch: Path | None = None,
    for_searching: bool = True,
    analyzer: "textsim.Analyzer | None" = None,
) -> "textsim.Index":
    """The index that a command works on: the saved one, or a new one of the files if any are given.

    A new one is in memory, or in the file `scratch`. Unless it is `for_searching`, it is a temporary one,
    with `analyzer` if that is given.
    """
    if not paths:
        if reading:
            raise click.UsageError(f"--{next(iter(reading)).replace('_', '-')} is for files, and no PATH was given.")
        stored = open_index(index_path).info()["analyzer"] if analysis else None
        return open_index(index_path, analyzer=make_analyzer(analysis, stored), fields=fields)
    if index_path:
        raise click.UsageError("Give either files or -i INDEX, not both. A query of several words needs quotes.")
    if for_searching:
        index = textsim.Index(scratch, analyzer=make_analyzer(analysis), fields=fields)
    else:  # syllable pairs and the postings of titles serve only searches
        return_freed_arrays()
        index = textsim.Index.temporary(analyzer or make_analyzer(analysis | {"bigrams": False}), fields=fields or {})
    report = sync_with_progress(index, paths, **reading)
    for reason, skipped in (("of an unsupported type", report.unsupported), ("without text", report.empty)):
        if skipped:
            complain(f"Skipped {counted(len(skipped), 'file')} {reason}, such as {skipped[0]}.")
    return index


def refuse_overwriting_input(output: Path, index: "textsim.Index | None" = None) -> None:
    """Raise InputError if the output is a file that the command reads, or that the index was built from."""
    from textsim.io import find_files

    if not output.exists():
        return
    given = click.get_current_context().params
    paths = [*given.get("paths", ()), *given.get("against", ())]
    inputs = [*paths, given.get("stop_words"), given.get("user_words")]
    folders = [path for path in paths if os.path.isdir(path)]
    if folders:  # their files count even if they give no document
        inputs += [file.path for file in find_files(folders, given.get("exclude", ()), given.get("format")).files]
    if index is not None:
        inputs += [*index.files(), index.path]
    if any(_is_same_file(output, path) for path in inputs if path) or (index and _is_moved_source(output, index)):
        raise InputError(f"{output} is one of the inputs, and is never overwritten. Choose another name.")


def _is_same_file(output: Path, path: str | Path) -> bool:
    with suppress(OSError, ValueError):  # gone, or a standard input that is no file
        return os.path.samestat(output.stat(), os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path))
    return False


def _is_moved_source(output: Path, index: "textsim.Index") -> bool:
    """Whether the output has the name or the bytes of a file that is no longer where the index found it."""
    from textsim.io.paths import digest_of, source_path

    gone = {path for path in index.files() if not os.path.exists(path)}
    if not gone or not output.is_file():
        return False
    if os.path.basename(source_path(output)) in map(os.path.basename, gone):
        return True
    digest = digest_of(output)
    return any(each.source.path in gone and each.source.fingerprint.startswith(digest) for each in index if each.source)
