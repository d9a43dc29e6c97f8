"""Commands that learn from an index: labels from its metadata, and dense vectors from its text."""

import datetime
import os
import sys
import time
from pathlib import Path
from typing import Any

import click

import textsim
from textsim.choices import METRICS, VOTES, WORD_MODELS
from textsim.cli import options
from textsim.cli.output import complain, counted, print_hits, print_json, print_table, printable, progress_bar, working

_SECONDS_A_LINE = 10


@click.command()
@click.argument("text", type=options.text, required=False)
@options.index_option
@click.option("--label", required=True, metavar="FIELD", help="The field of the metadata that holds the labels.")
@click.option("-k", type=click.IntRange(1), default=15, help="The number of neighbours that vote.")
@click.option("--metric", type=click.Choice(METRICS, False), default="bm25")
@click.option("--vote", type=click.Choice(VOTES), default="weighted")
@options.where_option
@click.option("--explain", is_flag=True, help="Show the neighbours that voted.")
@click.option("--accuracy", is_flag=True, help="Report how often a stored document's label is found from the others.")
@options.json_option
def classify(
    text: str | None, index_path: Path | None, explain: bool, accuracy: bool, as_json: bool, **voting: Any
) -> None:
    """Label a text by the vote of the nearest documents."""
    if text is None and not accuracy:
        raise click.UsageError("Give a TEXT to classify, or --accuracy.")
    index = options.open_index(index_path)
    if text is not None:
        found = index.classify(text, **voting)
        if as_json:
            print_json([found._asdict() | {"neighbours": [hit.to_dict() for hit in found.neighbours]}])
        elif found.neighbours:
            print_table(
                [[printable(str(label)), f"{share:.1%}"] for label, share in found.probabilities.items()], right=[1]
            )
            if explain:
                print_hits(found.neighbours, 1, False, False)
        else:
            complain("No labelled document has anything in common with this text.")
    if accuracy:
        with working("Classifying"):
            result = index.classification_accuracy(**voting)
        if as_json:
            print_json([result._asdict()])
        else:
            click.echo(
                f"Accuracy {result.accuracy:.1%} on {counted(result.documents, 'document')}, each held out in turn."
            )
            click.echo(f"Always giving the most frequent label would score {result.baseline:.1%}.")


@click.command()
@options.index_option
@click.option(
    "--model",
    metavar="lsa|word2vec|fasttext|none|NAME",
    help="What to fit, or a neural model as OWNER/MODEL or a folder; none removes the vectors."
    "  [default: a semantic index's own model, otherwise lsa]",
)
@click.option("--dimensions", type=click.IntRange(1, 10_000), default=100)
@click.option("--vectors", type=options.PATH, help="Use this word2vec or GloVe file, and fit nothing.")
@options.json_option
def embed(
    index_path: Path | None,
    model: str | None,
    dimensions: int,
    vectors: Path | None,
    as_json: bool,
) -> None:
    """Store dense vectors, for --metric dense and hybrid. Run it again to refit."""
    index = options.open_index(index_path)
    if model is None:  # a neural model's vectors may have taken hours, so they go only if that is asked for
        model = (index.info()["vectors"] or {}).get("model") or "lsa"
    if vectors or model in ("lsa", *WORD_MODELS, "none"):
        with working("Embedding"):
            index.embed(_own_model(index, model, dimensions, vectors))
    elif "/" in model or os.path.isdir(model):
        embed_with_progress(index, model, download=True)
    else:  # a slip of the keys must not start a download
        raise click.BadParameter(f"{model!r} is not lsa, word2vec, fasttext, none, OWNER/MODEL or a folder.")
    if as_json:
        print_json([index.info()])
    else:
        click.echo(
            f"Stored vectors for {counted(len(index), 'document')}."
            if index.info()["vectors"]
            else "Removed the vectors."
        )


def _own_model(
    index: "textsim.Index", kind: str, dimensions: int, vectors: Path | None
) -> "textsim.LSA | textsim.WordVectors | None":
    if vectors:
        return textsim.WordVectors.load(vectors, analyzer=index.analyzer)
    if kind in WORD_MODELS:
        texts = [each.text for each in index]
        return textsim.WordVectors.train(texts, kind, dimensions=dimensions, analyzer=index.analyzer)
    return textsim.LSA(dimensions, analyzer=index.analyzer) if kind == "lsa" else None


def embed_with_progress(index: "textsim.Index", model: str, download: bool) -> None:
    """Show the passages done and the time left: on a bar or, where there is no terminal, in a line now and then."""
    start = last_line = time.monotonic()
    with progress_bar() as show:

        def progress(done: int, total: int) -> None:
            nonlocal start, last_line
            now, label = time.monotonic(), f"Embedding: {done:,} of {counted(total, 'passage')}"
            if not done:  # the model has loaded
                start = last_line = now
            else:
                label += f", {datetime.timedelta(seconds=round((now - start) * (total - done) / done))} left"
            show(label, done / max(total, 1))
            if now - last_line >= _SECONDS_A_LINE and not sys.stderr.isatty():
                complain(label)
                last_line = now

        try:
            index.embed(model, progress=progress, download=download)
        except KeyboardInterrupt:
            complain("What has been encoded is kept. Run the same command again to go on.")
            raise


COMMANDS = (classify, embed)
