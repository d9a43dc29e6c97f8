"""What `textsim duplicates --output` writes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from textsim import Index
    from textsim.cluster.results import Duplicates


class Outputs(NamedTuple):
    cleaned: Path
    record: Path  # of what was dropped
    table: str | None  # the one input, if the cleaned corpus is a copy of it
    names_only: bool  # for files that are documents themselves
    reading: dict[str, Any]

    @property
    def paths(self) -> tuple[Path, Path]:
        return self.cleaned, self.record

    def write(self, index: "Index", found: "Duplicates") -> None:
        from textsim.reading import ReadOptions, write_rows, write_table
        from textsim.report.tables import write_dropped, write_kept

        dropped = {each.id for each in found.dropped}
        if self.table:
            options = ReadOptions(**{name: value for name, value in self.reading.items() if name != "exclude"})
            write_rows(self.table, self.cleaned, index.fetch(dropped), options)
        elif self.names_only:
            rows = (
                (each.id, each.source and each.source.path, each.location) for each in index if each.id not in dropped
            )
            write_table(self.cleaned, ["id", "source", "location"], rows)
        else:
            write_kept(self.cleaned, index, dropped)
        write_dropped(self.record, index, found.dropped)


def plan_outputs(output: Path, paths: Sequence[str], reading: dict[str, Any]) -> Outputs:
    from textsim.reading import is_table
    from textsim.reading.writing import check_output

    tables = [path for path in paths if os.path.isfile(path) and is_table(path, reading.get("format"))]
    table = tables[0] if len(tables) == len(paths) == 1 else None
    check_output(output, table, reading.get("format"))
    stem, _, suffixes = (
        output.name.partition(".") if output.suffix.lower() in (".gz", ".xz") else (output.stem, "", output.suffix[1:])
    )
    record = output.with_name(f"{stem}.dropped.{'jsonl' if 'json' in suffixes.lower() else 'csv'}")
    whole_files = reading.get("split", "file") == "file" and any(
        os.path.isfile(path) and path not in tables for path in paths
    )
    names_only = whole_files or any(map(os.path.isdir, paths))
    return Outputs(output, record, table, names_only, reading)
