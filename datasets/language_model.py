"""A protein language model's embeddings, computed once for each sequence."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from cafabench.datasets.arrays import Floats
from cafabench.datasets.search.shards import sequence_key
from cafabench.runtime import store
from cafabench.runtime.cache import cache_folder, digest
from cafabench.runtime.errors import InputError, Unavailable, log
from cafabench.runtime.fingerprint import named_files
from cafabench.runtime.progress import progress

ESM2 = "facebook/esm2_t6_8M_UR50D"
LONGEST = 1022  # ESM-2 was trained on this many residues; the rest of a sequence is not read
SHARD = 256
_TOKENS = 2048  # in a batch on the CPU; a GPU takes sixteen times as many


def has_all(sequences: Sequence[str], model: str = ESM2) -> bool:
    found = _cached(_folder(model))
    return all(sequence_key(sequence) in found for sequence in sequences)


def embed(sequences: Sequence[str], model: str = ESM2) -> Floats:
    """The mean over residues of the model's last layer. An interrupted run goes on where it stopped."""
    folder = _folder(model)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        found = _cached(folder)
        if todo := sorted(
            {one for one in sequences if sequence_key(one) not in found}, key=lambda one: (len(one), one)
        ):
            encode = _encoder(model)
            log.info("Embedding %d sequences with %s.", len(todo), model)
            with progress("Embedding", len(todo)) as advance:
                for start in range(0, len(todo), SHARD):
                    keys, vectors = (
                        list(map(sequence_key, todo[start : start + SHARD])),
                        encode(todo[start : start + SHARD]),
                    )
                    store.save(folder / f"{digest(keys)}.zip", (keys, vectors))
                    found.update(zip(keys, vectors, strict=True))
                    advance(len(keys))
    return np.array([found[sequence_key(sequence)] for sequence in sequences], float)


def _folder(model: str) -> Path:
    return cache_folder("embeddings", digest(model, named_files({"model": model}, ["model"]), LONGEST))


def _cached(folder: Path) -> dict[str, Floats]:
    shards = filter(None, map(store.load, sorted(folder.glob("*.zip"))))
    return {key: vector for keys, vectors in shards for key, vector in zip(keys, vectors, strict=True)}


def _encoder(name: str) -> Callable[[list[str]], Floats]:
    try:
        import torch
        import transformers
    except ImportError:
        raise Unavailable("Embedding needs torch and transformers. Install cafabench with its `esm` extra.") from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModel.from_pretrained(name, use_safetensors=True).to(device).eval()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the model {name}: {str(error).splitlines()[0]}") from None

    def encode(sequences: list[str]) -> Floats:
        means, size = [], max(1, _TOKENS * (16 if device == "cuda" else 1) // min(len(sequences[-1]), LONGEST))
        for start in range(0, len(sequences), size):
            batch = [" ".join(sequence[:LONGEST].replace("J", "X")) for sequence in sequences[start : start + size]]
            tokens = tokenizer(batch, padding=True, return_tensors="pt", return_special_tokens_mask=True).to(device)
            residues = (1 - tokens.pop("special_tokens_mask"))[:, :, None]
            with torch.inference_mode():
                means.append(((model(**tokens).last_hidden_state * residues).sum(1) / residues.sum(1)).cpu().numpy())
        return np.concatenate(means)

    return encode
