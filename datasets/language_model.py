"""A protein language model's embeddings, computed once for each sequence."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from cafabench.datasets.arrays import Floats
from cafabench.datasets.search.shards import sequence_key
from cafabench.runtime import store
from cafabench.runtime.cache import cache_folder, digest, file_digest
from cafabench.runtime.errors import InputError, Unavailable, log
from cafabench.runtime.progress import progress

ESM2 = "facebook/esm2_t6_8M_UR50D"
ESM2_REVISION = "c731040fcd8d73dceaa04b0a8e6329b345b0f5df"  # pinned, because published scores depend on it
LONGEST = 1022  # ESM-2 was trained on this many residues; the rest of a sequence is not read
SHARD = 256
_BATCH_RESIDUES = {"cpu": 1024, "cuda": 32_768}
_NEEDS_EXTRA = "Embedding needs torch and transformers. Install cafabench with its `esm` extra."


def has_all(sequences: Sequence[str]) -> bool:
    """Whether the cache has the default model's embedding of every sequence."""
    cached = _cached(_folder(ESM2, ESM2_REVISION))
    return bool(cached) and all(sequence_key(sequence) in cached for sequence in sequences)


def embed(sequences: Sequence[str], model: str = ESM2) -> Floats:
    """For each sequence, the mean over residues of the model's last layer, rounded to half precision.

    `model` is a name on huggingface.co or a folder. An interrupted run goes on where it stopped.
    """
    revision = revision_of(model)
    folder = _folder(model, revision)
    folder.mkdir(parents=True, exist_ok=True)
    keys = list(map(sequence_key, sequences))
    with FileLock(folder / "lock"):
        cached = _cached(folder)
        missing = {sequence for sequence, key in zip(sequences, keys, strict=True) if key not in cached}
        if missing:
            encode = _encoder(model, revision)
            log.info("Embedding %d sequences with %s.", len(missing), model)
            by_length = sorted(missing, key=lambda sequence: (len(sequence), sequence))
            with progress("Embedding", len(missing)) as advance:
                for start in range(0, len(missing), SHARD):
                    shard = by_length[start : start + SHARD]
                    shard_keys = list(map(sequence_key, shard))
                    vectors = encode(shard).astype(np.float16)
                    store.save(folder / f"{digest(shard_keys)}.zip", (shard_keys, vectors))
                    cached.update(zip(shard_keys, vectors, strict=True))
                    advance(len(shard))
    return np.array([cached[key] for key in keys], np.float32)


def revision_of(model: str) -> str:
    """What identifies a model's weights: its commit on the hub, or a digest of its folder's files."""
    if Path(model).is_dir():
        return digest({file.name: file_digest(file) for file in Path(model).iterdir() if file.is_file()})
    if model == ESM2:
        return ESM2_REVISION
    try:
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(model, "config.json")).parent.name  # the hub's cache has a folder for each commit
    except ImportError:
        raise Unavailable(_NEEDS_EXTRA) from None
    except (OSError, ValueError) as error:
        raise _unloadable(model, error) from None


def _folder(model: str, revision: str) -> Path:
    return cache_folder("embeddings", digest(model, revision, LONGEST))


def _cached(folder: Path) -> dict[str, Floats]:
    shards = filter(None, map(store.load, sorted(folder.glob("*.zip"))))
    return {key: vector for keys, vectors in shards for key, vector in zip(keys, vectors, strict=True)}


def _unloadable(model: str, error: Exception) -> InputError:
    return InputError(f"Cannot load the model {model}: {str(error).splitlines()[0]}")


def _encoder(name: str, revision: str) -> Callable[[list[str]], Floats]:
    """A function that embeds sequences, which come shortest first."""
    try:
        import torch
        import transformers
    except ImportError:
        raise Unavailable(_NEEDS_EXTRA) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        model = transformers.AutoModel.from_pretrained(name, revision=revision, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise _unloadable(name, error) from None
    model = model.to(device, torch.float32).eval()  # whatever precision the checkpoint was saved in

    def encode(sequences: list[str]) -> Floats:
        batch_size = max(1, _BATCH_RESIDUES[device] // min(len(sequences[-1]), LONGEST))
        means = []
        for start in range(0, len(sequences), batch_size):
            batch = sequences[start : start + batch_size]
            spaced = [" ".join(sequence[:LONGEST].replace("J", "X")) for sequence in batch]
            tokens = tokenizer(spaced, padding=True, return_tensors="pt", return_special_tokens_mask=True).to(device)
            is_residue = (1 - tokens.pop("special_tokens_mask"))[:, :, None]
            with torch.inference_mode():
                states = model(**tokens).last_hidden_state
                means.append(((states * is_residue).sum(1) / is_residue.sum(1)).cpu().numpy())
        return np.concatenate(means)

    return encode
