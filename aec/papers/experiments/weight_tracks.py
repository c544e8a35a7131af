"""MCC-Newton paper, experiment 3: two weights crossing the correntropy surface."""

import numpy as np
from scipy.linalg import toeplitz

from aec import papers
from aec.papers.checks import Floats
from aec.papers.experiments.identification import (
    coloured_noise,
    decibels,
    samples_to_reach,
    through,
)
from aec.papers.experiments.report import Claim, Panel, Report, Trials, listing

PATH, START = np.array([1.0, 2.0]), np.array([1.0, -1.0])

# The paper gives none of these. On white input the three filters would take the same track.
POLE, NOISE_VARIANCE = 0.8, 0.09
STEP, KERNEL_WIDTH = 0.02, 2.0
SAMPLES, RUNS = 1500, 100
CORRELATION = toeplitz([1, POLE])

ARRIVED_DB = -20.0  # squared distance from the optimum, against that of the start
EARLY, LATE = slice(0, 10), slice(100, 110)  # iterations


def _tracks(rng: np.random.Generator) -> dict[str, Floats]:
    inputs = coloured_noise(rng, SAMPLES, POLE)
    desired = through(PATH, inputs) + rng.normal(0, NOISE_VARIANCE**0.5, SAMPLES)
    filters: dict[str, papers.AdaptiveFilter] = {
        "MCC-GD": papers.MccGradient(2, step=STEP, kernel_width=KERNEL_WIDTH),
        "ideal Newton": papers.MccNewton(CORRELATION, step=STEP, kernel_width=KERNEL_WIDTH),
        "practical Newton": papers.ArMccNewton(2, step=STEP, kernel_width=KERNEL_WIDTH, order=1),
    }
    for adaptive in filters.values():
        adaptive.weights[:] = START
    return {name: adaptive.trace(inputs, desired).weights for name, adaptive in filters.items()}


def _surface() -> tuple[Floats, Floats, Floats]:
    """E[G(e)] for each pair of weights; e is Gaussian, so it has a closed form."""
    w1, w2 = np.meshgrid(np.linspace(-0.5, 3, 80), np.linspace(-1.3, 2.7, 80))
    miss = np.stack((w1, w2), axis=-1) - PATH
    variance = np.sum(miss @ CORRELATION * miss, axis=-1) + NOISE_VARIANCE
    return w1, w2, (1 + variance / KERNEL_WIDTH**2) ** -0.5


def _degrees_between(steps: Floats, others: Floats) -> float:
    """The mean angle between the lines of two sets of steps in the plane."""
    turn = (steps @ [1, 1j]) * (others @ [1, -1j])
    return float(np.degrees(np.abs(np.angle(turn**2))).mean() / 2)


def experiment_3(trials: Trials) -> Report:
    runs = [_tracks(rng) for rng in trials.generators(RUNS)]
    tracks = {name: np.array([run[name] for run in runs]) for name in runs[0]}
    distance = {
        name: decibels(np.sum((track - PATH) ** 2, axis=2).mean(0) / np.sum((START - PATH) ** 2))
        for name, track in tracks.items()
    }
    times = samples_to_reach(distance, ARRIVED_DB)
    # The straight way is along the second weight, so any change in the first is a detour.
    detour = {name: np.abs(t[:, :, 0].mean(0) - PATH[0]).max() for name, t in tracks.items()}
    ideal, practical = (
        np.diff(tracks[f"{kind} Newton"], axis=1) for kind in ("ideal", "practical")
    )
    early, late = (_degrees_between(ideal[:, span], practical[:, span]) for span in (EARLY, LATE))
    claims = [
        Claim(
            "Gradient descent needs many more steps than Newton",
            listing(times, "iterations to come nine tenths of the way", 0),
            times["MCC-GD"] > 1.5 * max(times["ideal Newton"], times["practical Newton"]),
            f"The paper does not describe the input; this one has a pole at {POLE}.",
        ),
        Claim(
            "Ideal Newton heads straightest for the optimum",
            listing(detour, "at most between the mean track and the straight line", 2),
            detour["ideal Newton"] == min(detour.values()),
        ),
        Claim(
            "Practical Newton strays at first, while its correlation matrix is rough",
            f"its steps point {early:.0f} degrees off the ideal ones in the first {EARLY.stop} "
            f"iterations, and {late:.0f} after {LATE.start}",
            early > 2 * late,
        ),
    ]
    panels = [
        Panel(
            title,
            "first weight",
            "second weight",
            {name: tuple(track[:count].mean(0).T) for name, track in tracks.items()},
            surface=_surface(),
        )
        for title, count in (("Fig. 7: one run", 1), (f"Mean of {len(runs)} runs", len(runs)))
    ]
    return Report(claims, panels)
