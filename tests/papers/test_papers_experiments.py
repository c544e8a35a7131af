"""The experiments reproduce the papers' main claims, and report the ones that fail."""

import functools

import numpy as np
import pytest

from aec import papers
from aec.papers.experiments.catalogue import EXPERIMENTS
from aec.papers.experiments.identification import learning_curves, stable_noise
from aec.papers.experiments.report import Trials


@functools.cache
def claims(name):
    return EXPERIMENTS[name].run(Trials(runs=20 if name.startswith("mcc") else 2)).claims


@pytest.mark.parametrize(
    ("name", "words", "holds"),
    [
        ("mcc-1", "about as fast as RLS", True),
        ("mcc-1", "Only the correntropy forms", True),
        ("mcc-1", "one-sample Newton", False),
        ("mcc-2", "only a narrow kernel", True),
        ("mcc-3", "many more steps", True),
        ("mcc-3", "strays at first", True),
        ("mcc-4", "at small steps", True),
        ("mcc-4", "up to a step of 0.15", False),
        ("mcc-5", "reaches 50 dB", True),
        ("mcc-6", "gain ERLE faster", True),
        ("mcc-6", "highest ERLE", True),
        ("density-3-4", "Eq. 5 converges", False),
        ("density-3-4", "converges slowest", True),
        ("density-5", "as the ratio grows", True),
        ("density-6", "every alpha", False),
        ("density-7", "alone holds", True),
    ],
)
def test_verdict(name, words, holds):
    (claim,) = (claim for claim in claims(name) if words in claim.statement)
    assert claim.holds is holds, claim.measured
    assert holds or claim.note, "a claim that fails says why"


def test_the_seed_alone_decides_the_signals():
    first, again, other = (EXPERIMENTS["mcc-2"].run(Trials(seed, 2)).claims for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("alpha", [1, 1.2, 2])
def test_stable_noise_has_its_characteristic_function(alpha):
    noise = stable_noise(np.random.default_rng(0), 50_000, alpha, 0.3)
    assert np.mean(np.cos(1.5 * noise)) == pytest.approx(np.exp(-0.3 * 1.5**alpha), abs=0.01)


def test_a_runaway_filter_scores_100_db():
    x = np.random.default_rng(0).standard_normal(2000)
    curves = learning_curves({"wild": lambda: papers.Lms(4, step=9)}, np.ones(4), [(x, 0 * x)])
    assert curves["wild"][[0, -1]] == pytest.approx([0, 100])
