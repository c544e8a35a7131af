import numpy as np
import pytest

from aec.compiled import kernel
from aec.suppressor.bands import BANDS
from aec.suppressor.features import FEATURES
from aec.suppressor.network import OUTPUTS, infer, make_network, shipped_weights
from training.corpus import load_corpus
from training.examples import PARTS, write_examples

_infer = kernel(lambda network, features, logits: infer(network, features, logits))


def test_a_seed_decides_the_examples(data, tmp_path):
    corpus = load_corpus(data, data / "voices")
    first, second = (write_examples(corpus, tmp_path / name, 3, seed=0) for name in "ab")
    for one, other in zip(first, second, strict=True):
        rows = np.load(one)
        assert rows.shape[1] == FEATURES + PARTS * BANDS and np.isfinite(rows).all()
        assert np.array_equal(rows, np.load(other))


def test_training_gives_weights_that_the_product_runs(data, tmp_path):
    torch = pytest.importorskip("torch")
    from training.fit import fit
    from training.model import UNITS, Model

    examples = write_examples(load_corpus(data, data / "voices"), tmp_path, 4, seed=0)
    torch.manual_seed(0)
    model = Model()
    costs = [sum(next(fit(model, examples, 12, seed=0))[1].values()) for _ in range(2)]
    assert costs[1] < costs[0]

    weights = model.export()
    assert {name: w.shape for name, w in weights.items()} == {
        name: w.shape for name, w in shipped_weights().items()
    }
    frames = np.load(examples[0])[:50, :FEATURES].astype(np.float32)
    expected = model(torch.from_numpy(frames)[:, None], torch.zeros(2, 1, UNITS))[0]
    network, logits = make_network(weights), np.zeros((OUTPUTS, BANDS), np.float32)
    for features in frames:
        _infer(network, features, logits)
    assert logits == pytest.approx(expected[:, -1, 0].detach().numpy(), abs=0.05)
