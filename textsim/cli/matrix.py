"""Commands that show terms and matrices."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import textsim
from textsim.choices import IDFS, NORMS, WEIGHTINGS
from textsim.cli import options
from textsim.cli.output import complain, counted, print_json, print_table, printable
from textsim.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_SHOWN_COLUMNS, _SHOWN_ROWS, _SHOWN_TERMS = 16, 30, 8
_MOST_CELLS = 50_000_000


@click.command()
@click.argument("text", type=options.text, required=False)
@click.option("-i", "--index", "index_path", type=options.PATH, help="Use this index's settings.")
@click.option("--pos", is_flag=True, help="Show each term's tag and offsets.")
@options.analysis_options
@options.json_option
def tokenize(text: str | None, index_path: Path | None, pos: bool, analysis: options.Given, as_json: bool) -> None:
    """Show the terms of a text, or of each line of standard input."""
    stored = options.open_index(index_path).analyzer if index_path else textsim.Analyzer()
    analyzer = options.make_analyzer(analysis, stored.settings()) or stored
    texts = _input_lines() if text is None else [text]
    if as_json:
        print_json(
            token._asdict() | {"line": line} for line, each in enumerate(texts, 1) for token in analyzer.tokens(each)
        )
    elif pos:
        tokens = [token for each in texts for token in analyzer.tokens(each)]
        print_table([[printable(each.term), each.tag or "", f"{each.start}:{each.end}"] for each in tokens])
    else:
        for terms in analyzer.many(texts):
            print(printable((" " if analyzer.ngram_range[1] == 1 else " | ").join(terms)))


def _input_lines() -> list[str]:
    """Blank lines too, so that the output lines up with the input."""
    lines: list[str] = []
    for document in textsim.read("-", split="line"):
        lines += [""] * (int((document.location or "").split()[-1]) - len(lines) - 1) + [document.text]
    return lines


@click.command()
@options.paths_argument
@options.index_option
@click.option("--weighting", type=click.Choice(WEIGHTINGS, False), default="tfidf")
@click.option("--idf", type=click.Choice(IDFS), default="smooth", help="For tfidf.")
@click.option("--sublinear-tf", is_flag=True, help="Use 1 + ln(tf), for tfidf or count.")
@click.option("--norm", type=click.Choice([*NORMS, "none"]), default="auto", help="auto is l2 for tfidf.")
@click.option("-o", "--output", type=options.PATH, help="A sparse .npz, or a full table as .csv, .tsv or .xlsx.")
@options.reading_options
@options.analysis_options
@options.json_option
def matrix(
    paths: tuple[str, ...],
    index_path: Path | None,
    output: Path | None,
    norm: str,
    reading: options.Given,
    analysis: options.Given,
    as_json: bool,
    **weights: Any,
) -> None:
    """Show or save the document-term matrix of an index, or of files."""
    index = options.index_or_files(index_path, paths, reading, analysis, for_searching=False)
    values, ids, terms = index.labelled_matrix(norm=None if norm == "none" else norm, **weights)
    size = f"{counted(len(ids), 'document')} x {counted(len(terms), 'term')}"
    if output:
        options.refuse_overwriting_input(output, index)
        _save(output, values, ids, terms)
        complain(f"Wrote {size} to {output}.")
    elif as_json:
        print_json({"id": id, "terms": row} for id, row in zip(ids, _rows(values, terms), strict=True))
    else:
        _show(values[:_SHOWN_ROWS], [printable(id) for id in ids[:_SHOWN_ROWS]], terms)
        cut = len(ids) > _SHOWN_ROWS or len(terms) > _SHOWN_COLUMNS
        complain(f"{size}.{' This is an excerpt; --output or --json gives all.' if cut else ''}")


def _rows(values: "csr_matrix", terms: Sequence[str]) -> Iterator[dict[str, float]]:
    for start, end in zip(values.indptr, values.indptr[1:], strict=False):
        yield dict(zip(map(terms.__getitem__, values.indices[start:end]), values.data[start:end].tolist(), strict=True))


def _show(values: "csr_matrix", ids: Sequence[str], terms: Sequence[str]) -> None:
    if len(terms) <= _SHOWN_COLUMNS:
        rows = [
            [id, *(f"{value:.3g}" if value % 1 else str(int(value)) for value in row)]
            for id, row in zip(ids, values.toarray(), strict=True)
        ]
        print_table([["", *map(printable, terms)], *rows], right=range(1, len(terms) + 1))
        return
    heaviest = (sorted(row.items(), key=lambda item: -item[1])[:_SHOWN_TERMS] for row in _rows(values, terms))
    print_table(
        [
            [id, printable("  ".join(f"{term} {value:.3g}" for term, value in row))]
            for id, row in zip(ids, heaviest, strict=True)
        ]
    )


def _save(output: Path, values: "csr_matrix", ids: Sequence[str], terms: Sequence[str]) -> None:
    import numpy as np

    from textsim.io import replacing, write_table

    if output.suffix.lower() == ".npz":  # what scipy.sparse.load_npz reads, with the labels added
        parts = {name: getattr(values, name) for name in ("data", "indices", "indptr", "shape")}
        with replacing(output) as draft, draft.open("wb") as file:
            # As JSON, since an array of strings pads each to the longest.
            np.savez(file, format=b"csr", ids=json.dumps(ids).encode(), terms=json.dumps(terms).encode(), **parts)
    elif output.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"Cannot write a matrix to {output.name}. Use .npz, .csv, .tsv or .xlsx.")
    elif len(ids) * len(terms) > _MOST_CELLS:
        raise InputError(
            f"As a table this has {len(ids) * len(terms):,} cells, over {_MOST_CELLS:,}. Use .npz or --json."
        )
    else:
        write_table(
            output, ["document id", *terms], ([id, *values[row].toarray()[0].tolist()] for row, id in enumerate(ids))
        )


COMMANDS = (tokenize, matrix)
