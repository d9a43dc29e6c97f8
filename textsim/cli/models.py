"""Commands that learn from an index: labels from its metadata, and dense vectors from its text."""

from pathlib import Path
from typing import Any, Literal

import click

import textsim
from textsim.choices import METRICS, VOTES, WORD_MODELS, WordModel
from textsim.cli import options
from textsim.cli.output import complain, counted, print_hits, print_json, print_table, printable, working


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
    type=click.Choice(["lsa", *WORD_MODELS, "none"]),
    default="lsa",
    help="What to fit; none removes the vectors.",
)
@click.option("--dimensions", type=click.IntRange(1, 10_000), default=100)
@click.option("--vectors", type=click.Path(path_type=Path), help="Use this word2vec or GloVe file, and fit nothing.")
@options.json_option
def embed(
    index_path: Path | None,
    model: Literal["lsa", WordModel, "none"],
    dimensions: int,
    vectors: Path | None,
    as_json: bool,
) -> None:
    """Store a dense vector for each document, for --metric dense and hybrid. Run it again to refit."""
    index = options.open_index(index_path)
    with working("Embedding"):
        if vectors:
            index.embed(textsim.WordVectors.load(vectors, analyzer=index.analyzer))
        elif model == "lsa":
            index.embed(textsim.LSA(dimensions, analyzer=index.analyzer))
        elif model == "none":
            index.embed(None)
        else:
            texts = [each.text for each in index]
            index.embed(textsim.WordVectors.train(texts, model, dimensions=dimensions, analyzer=index.analyzer))
    if as_json:
        print_json([index.info()])
    else:
        click.echo(
            f"Stored vectors for {counted(len(index), 'document')}."
            if index.info()["vectors"]
            else "Removed the vectors."
        )


COMMANDS = (classify, embed)
