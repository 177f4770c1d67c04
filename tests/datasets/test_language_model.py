import numpy as np
import pytest

from cafabench.datasets import language_model


def test_embedding_resumes_and_is_cached_by_sequence(fresh_cache, monkeypatch):
    encoded = []

    def encode(sequences):
        if len(encoded) == 2 and "stop" not in encoded:
            encoded.append("stop")
            raise KeyboardInterrupt
        encoded.extend(sequences)
        return np.array([[len(sequence), 1.0] for sequence in sequences])

    monkeypatch.setattr(language_model, "_encoder", lambda name, revision: encode)
    monkeypatch.setattr(language_model, "SHARD", 2)
    with pytest.raises(KeyboardInterrupt):
        language_model.embed(["MMM", "M", "MM", "M"])
    assert language_model.embed(["MMM", "M", "MM", "M"])[:, 0].tolist() == [3, 1, 2, 1]
    assert encoded == ["M", "MM", "stop", "MMM"]


def test_esm2_embeddings_are_the_models_mean_over_residues(tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    sequences = ["MKVLAAGIV", "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ"]
    tokenizer, esm = (
        kind.from_pretrained(language_model.ESM2, revision=language_model.ESM2_REVISION)
        for kind in (transformers.AutoTokenizer, transformers.AutoModel)
    )
    with torch.no_grad():
        expected = [
            esm(**tokenizer(one, return_tensors="pt")).last_hidden_state[0, 1:-1].mean(0).numpy() for one in sequences
        ]
    assert language_model.embed(sequences) == pytest.approx(np.array(expected), rel=1e-3, abs=1e-4)

    esm.to(torch.bfloat16).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert language_model.embed(sequences, str(tmp_path)) == pytest.approx(np.array(expected), abs=0.05)


def test_a_new_revision_of_a_model_is_embedded_anew(fresh_cache, tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    monkeypatch.setattr(language_model, "_encoder", lambda name, revision: lambda _: np.array([[int(revision)]]))
    for commit in (1, 2):
        monkeypatch.setattr(hub, "hf_hub_download", lambda name, file, commit=commit: f"snapshots/{commit}/{file}")
        assert language_model.embed(["MK"], "lab/model").item() == commit

    (tmp_path / "model.safetensors").write_text("first")
    first = language_model.revision_of(str(tmp_path))
    (tmp_path / "model.safetensors").write_text("later")
    assert language_model.revision_of(str(tmp_path)) != first
