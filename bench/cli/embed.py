"""`bench embed`."""

from typing import Annotated

from typer import Option, Typer

from cafabench.cli import options

app = Typer()


@app.command()
def embed(
    split: options.Split = "human",
    model: Annotated[str | None, Option(help="A name on huggingface.co, or a folder.  [default: ESM-2, 8M]")] = None,
) -> None:
    """Compute a split's embeddings, for esm-knn and stack-esm."""
    from cafabench.datasets import language_model
    from cafabench.datasets.catalog import load_split
    from cafabench.datasets.embeddings import needed_rows

    task = load_split(split).task()
    vectors = language_model.embed(task.sequences(needed_rows(task)), model or language_model.ESM2)
    print(f"{len(vectors):,} proteins have embeddings of length {vectors.shape[1]}.")
