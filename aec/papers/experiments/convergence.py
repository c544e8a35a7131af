"""MCC-Newton paper, experiments 1 and 2: convergence in Gaussian and alpha-stable noise."""

import math
from functools import partial

import numpy as np
from scipy.linalg import toeplitz

from aec import papers
from aec.papers.checks import Floats
from aec.papers.experiments.identification import (
    Builder,
    coloured_noise,
    learning_curves,
    samples_to_reach,
    settled,
    stable_noise,
)
from aec.papers.experiments.report import Claim, Panel, Report, Trials, against, listing

TAPS, SAMPLES, RUNS = 20, 2000, 100
PATH = np.eye(TAPS)[9]
NOISE_VARIANCE, NOISE_ALPHA = 0.09, 1.2

# The paper gives none of these. It asks for equal steady states, which a one-sample step of
# 1 - lambda, and a windowed step that sums to about 1 over the window, both give.
KERNEL_WIDTH = 2.0
FORGETTING = 0.996
STEP = 1 - FORGETTING
WINDOW, WINDOWED_STEP = 4, 0.3
KERNEL_WIDTHS = (1, 2, 5, 20, 1000)
COLOURED_POLE = 0.9

CONVERGED_DB = -15.0
MMSE = ("LMS", "RLS", "LMS-Newton")
MCC = ("MCC-GD", "MCC-RLS", "MCC-Newton")


def _windowed_newton(kernel_width: float) -> Builder:
    return partial(
        papers.WindowedMccNewton,
        TAPS,
        step=WINDOWED_STEP,
        kernel_width=kernel_width,
        window=WINDOW,
        forgetting=FORGETTING,
    )


def _one_sample_newton(pole: float) -> Builder:
    correlation = toeplitz(pole ** np.arange(TAPS))
    return partial(papers.MccNewton, correlation, step=STEP, kernel_width=KERNEL_WIDTH)


def _curves(
    builders: dict[str, Builder], trials: Trials, *, impulsive: bool, pole: float = 0.0
) -> dict[str, Floats]:
    def draw(rng: np.random.Generator) -> tuple[Floats, Floats]:
        # Alpha-stable noise has no variance: it takes the scale that gives this one at alpha = 2.
        alpha = NOISE_ALPHA if impulsive else 2.0
        inputs = coloured_noise(rng, SAMPLES, pole)
        return inputs, stable_noise(rng, SAMPLES, alpha, (NOISE_VARIANCE / 2) ** (alpha / 2))

    return learning_curves(builders, PATH, map(draw, trials.generators(RUNS)))


def _panel(title: str, curves: dict[str, Floats]) -> Panel:
    return Panel(title, "iteration", "MSD (dB)", against(np.arange(SAMPLES), curves))


def experiment_1(trials: Trials) -> Report:
    builders: dict[str, Builder] = {
        "LMS": partial(papers.Lms, TAPS, step=STEP),
        "RLS": partial(papers.Rls, TAPS, forgetting=FORGETTING),
        "LMS-Newton": _windowed_newton(math.inf),
        "MCC-GD": partial(papers.MccGradient, TAPS, step=STEP, kernel_width=KERNEL_WIDTH),
        "MCC-RLS": partial(papers.MccRls, TAPS, forgetting=FORGETTING, kernel_width=KERNEL_WIDTH),
        "MCC-Newton": _windowed_newton(KERNEL_WIDTH),
    }
    gaussian = _curves(builders | {"eq. 23": _one_sample_newton(0)}, trials, impulsive=False)
    impulsive = _curves(builders, trials, impulsive=True)
    on_colour: dict[str, Builder] = {
        "MCC-GD": builders["MCC-GD"],
        "eq. 23": _one_sample_newton(COLOURED_POLE),
        "eq. 23, AR": partial(
            papers.ArMccNewton, TAPS, step=STEP, kernel_width=KERNEL_WIDTH, order=2
        ),
    }
    coloured = _curves(on_colour, trials, impulsive=False, pole=COLOURED_POLE)

    calm, rough = settled({name: gaussian[name] for name in builders}), settled(impulsive)
    times = samples_to_reach(gaussian, CONVERGED_DB)
    early = {name: curve[SAMPLES // 4] for name, curve in coloured.items()}
    to_converge = f"iterations to {CONVERGED_DB:g} dB"
    claims = [
        Claim(
            "All six filters settle in Gaussian noise",
            listing(calm, "dB"),
            max(calm.values()) < CONVERGED_DB,
        ),
        Claim(
            "Only the correntropy forms survive alpha-stable noise",
            listing(rough, "dB"),
            max(rough[name] for name in MCC) < CONVERGED_DB < min(rough[name] for name in MMSE),
        ),
        Claim(
            "Newton forms (eq. 17) converge about as fast as RLS and much faster than LMS",
            listing({name: times[name] for name in builders}, to_converge, 0),
            all(
                times[newton] < 2 * times[rls] and 2 * times[newton] < times[gradient]
                for gradient, rls, newton in (MMSE, MCC)
            ),
            "Read as: within twice the time of RLS, and under half that of LMS.",
        ),
        Claim(
            "The one-sample Newton form (eq. 23) is also much faster than gradient descent",
            listing({name: times[name] for name in ("MCC-GD", "eq. 23")}, to_converge, 0),
            2 * times["eq. 23"] < times["MCC-GD"],
            "The stated input is white, so R = I and eq. 23 is MCC-GD. It gains only on coloured "
            f"input; with a pole at {COLOURED_POLE}, after {SAMPLES // 4} iterations: "
            f"{listing(early, 'dB')}.",
        ),
    ]
    panels = [
        _panel("Fig. 3: Gaussian noise", {name: gaussian[name] for name in builders}),
        _panel("Fig. 4: alpha-stable noise", impulsive),
        _panel("Added: coloured input", coloured),
    ]
    return Report(claims, panels)


def experiment_2(trials: Trials) -> Report:
    builders = {f"beta={width}": _windowed_newton(width) for width in KERNEL_WIDTHS}
    narrowest, *_, widest = builders
    builders["LMS-Newton"] = _windowed_newton(math.inf)
    gaussian = _curves(builders, trials, impulsive=False)
    impulsive = _curves(builders, trials, impulsive=True)
    calm, rough = settled(gaussian), settled(impulsive)
    claims = [
        Claim(
            "In Gaussian noise the kernel width hardly changes the steady state",
            listing(calm, "dB"),
            max(calm.values()) - min(calm.values()) < 1,
        ),
        Claim(
            "In alpha-stable noise only a narrow kernel converges; a wide one fails as "
            "LMS-Newton does",
            listing(rough, "dB"),
            rough[narrowest] < CONVERGED_DB < min(rough[widest], rough["LMS-Newton"]),
        ),
    ]
    panels = [
        _panel("Fig. 5: Gaussian noise", gaussian),
        _panel("Fig. 6: alpha-stable noise", impulsive),
    ]
    return Report(claims, panels)
