"""What `textsim duplicates --output` writes for the inputs that it was given."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from textsim.cli import options
from textsim.cli.output import complain
from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim import Index
    from textsim.dedup.results import Duplicates
    from textsim.reading.writing import TableFile


class Outputs(NamedTuple):
    paths: tuple[Path, Path]  # the cleaned corpus, and the record of what was dropped
    table: "TableFile | None"  # the one input, if the cleaned corpus is a copy of it
    names_only: bool = False  # for files that are documents themselves

    def write(self, index: "Index", found: "Duplicates") -> None:
        from textsim.report.export import write_cleaned

        stored = self.table is None
        write_cleaned(index, found.dropped, self.paths[0], stored=stored, names_only=self.names_only, table=self.table)


def plan_outputs(
    output: Path, paths: Sequence[str], index_path: Path | None, reading: dict[str, Any], stored: bool
) -> Outputs:
    """Decide what the output holds, and refuse one that cannot be written, before any document is read."""
    from textsim.reading import ReadOptions, is_table
    from textsim.reading.writing import TableFile
    from textsim.report.export import check_outputs, table_to_copy

    if not paths:
        index = options.open_index(index_path)
        options.refuse_overwriting_input(output, index)
        table = None if stored else table_to_copy(index, output)
        if table is None and not stored:
            complain(f"{output} will hold the stored documents: the id, text and metadata of each.")
        return Outputs(check_outputs(output, table), table)
    files = [path for path in paths if os.path.isfile(path)]
    table = None
    if len(files) == len(paths) == 1 and not stored:
        table = TableFile.at(files[0], ReadOptions(**{name: reading[name] for name in reading.keys() - {"exclude"}}))
    options.refuse_overwriting_input(output)
    if table and table.path.stat().st_size == 0:
        raise InputError(f"{files[0]} is empty, so there is no table to clean. Nothing was written.")
    has_prose = not all(is_table(path, reading.get("format")) for path in files)
    names_only = any(map(os.path.isdir, paths)) or (has_prose and reading.get("split", "file") == "file")
    return Outputs(check_outputs(output, table), table, names_only and not stored)
