"""Density paper, figures 3 to 6: identifying a low-pass filter from alpha-stable signals."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import firwin

from aec import papers
from aec.papers.checks import Floats
from aec.papers.experiments.identification import (
    DIVERGED,
    Builder,
    decibels,
    learning_curves,
    samples_to_reach,
    settled,
    stable_noise,
)
from aec.papers.experiments.report import Claim, Panel, Report, Trials, against, listing

RUNS = 10
# The paper gives only the path's order, and not the length of a run.
PATH = firwin(11, 0.5)
SAMPLES = 20_000
DISPERSION_RATIOS = np.array([0.1, 0.3, 1, 3, 10, 30, 100])
ALPHAS = np.linspace(1, 2, 6)

CONVERGED_DB = -10.0
RIVALS = ("NSLMP", "NLMP", "Aydin")
PRINTED, NORMALISED = "density (eq. 5)", "density (normalised)"
MATCHED = "density (normalised, step 0.01)"  # not in the paper: the rivals' step
MODELLING_ERROR = "modelling error (dB)"


def rivals(p: float, a: float) -> dict[str, Builder]:
    """The three other filters, with the constants that Tables 1 and 2 share."""
    return {
        "NSLMP": partial(papers.Nslmp, len(PATH), step=0.01, p=p),
        "NLMP": partial(papers.Nlmp, len(PATH), step=0.01, p=p),
        "Aydin": partial(papers.Aydin, len(PATH), step=0.01, a=a, q=1.1),
    }


def _curves(
    trials: Trials, source: tuple[float, float], interference: tuple[float, float]
) -> dict[str, Floats]:
    """Learning curves with Table 1's constants, for signals given as (alpha, dispersion)."""
    alpha = min(source[0], interference[0])  # the rivals need moments that both signals have
    density = partial(papers.DensityFilter, len(PATH), step=0.05, window=120)
    # Table 1's a = alpha - 1.1 is negative for Cauchy signals; Table 2's 0.1 is its floor here.
    builders = rivals(p=0.9 * alpha, a=max(alpha - 1.1, 0.1))
    builders[NORMALISED] = partial(density, normalised=True)
    builders[MATCHED] = partial(density, normalised=True, step=0.01)
    builders[PRINTED] = density
    runs = (
        (stable_noise(rng, SAMPLES, *source), stable_noise(rng, SAMPLES, *interference))
        for rng in trials.generators(RUNS)
    )
    return learning_curves(builders, PATH, runs)


def _sweep(points: list[dict[str, Floats]]) -> dict[str, Floats]:
    levels = [settled(curves) for curves in points]
    return {name: np.array([level[name] for level in levels]) for name in levels[0]}


def _lead_db(levels: dict[str, Floats], name: str) -> Floats:
    """How far a density filter is below the best rival."""
    return np.min([levels[rival] for rival in RIVALS], axis=0) - levels[name]


def _leads(places: Floats, levels: dict[str, Floats], name: str) -> str:
    leads = _lead_db(levels, name)
    at = ", ".join(f"{lead:+.1f} at {place:g}" for place, lead in zip(places, leads, strict=True))
    return f"{name} leads the best rival by {at} (dB)"


def _panel(title: str, x_label: str, x: ArrayLike, curves: dict[str, Floats]) -> Panel:
    y_range = (min(curve.min() for curve in curves.values()) - 2, 10)
    return Panel(title, x_label, MODELLING_ERROR, against(x, curves), y_range=y_range)


def figures_3_and_4(trials: Trials) -> Report:
    cauchy, mixed = _curves(trials, (1, 1), (1, 1)), _curves(trials, (2, 1), (1, 1))
    level, mixed_level = settled(cauchy), settled(mixed)
    printed_db, matched_db = level.pop(PRINTED), level.pop(MATCHED)
    rises = {name: mixed_level[name] - level[name] for name in level}
    times = samples_to_reach({name: cauchy[name] for name in level}, CONVERGED_DB)
    claims = [
        Claim(
            "Eq. 5 converges on Cauchy signals with Table 1's step",
            f"{printed_db:.1f} dB, where errors are capped at {decibels(DIVERGED):g} dB",
            printed_db < CONVERGED_DB,
            "Eq. 5 is not normalised, and this step is too long for signals of this level. The "
            "other alpha-stable claims are tested on the normalised form.",
        ),
        Claim(
            "On Cauchy signals the density filter settles lowest",
            listing(level, "dB"),
            level[NORMALISED] == min(level.values()),
            f"Table 1 gives it five times the rivals' step. With theirs: {matched_db:.1f} dB.",
        ),
        Claim(
            "Aydin's method converges slowest",
            listing(times, f"iterations to {CONVERGED_DB:g} dB", 0),
            times["Aydin"] == max(times.values()),
        ),
        Claim(
            "A Gaussian input in Cauchy interference settles about 20 dB higher",
            listing(rises, "dB higher"),
            all(abs(rise - 20) < 5 for rise in rises.values()),
            "The direction agrees. The paper's run length and path are not given, and what makes "
            "up the rest is not known.",
        ),
    ]
    panels = [
        _panel(title, "iteration", np.arange(SAMPLES), curves)
        for title, curves in (("Fig. 3: Cauchy input", cauchy), ("Fig. 4: Gaussian input", mixed))
    ]
    return Report(claims, panels)


def figure_5(trials: Trials) -> Report:
    levels = _sweep([_curves(trials, (1, ratio), (1, 1)) for ratio in DISPERSION_RATIOS])
    leads = _lead_db(levels, NORMALISED)
    lowest = {name: levels[name][0] for name in (*RIVALS, NORMALISED)}
    claims = [
        Claim(
            "At a low signal-to-interference ratio the filters do much the same",
            listing(lowest, f"dB at a ratio of {DISPERSION_RATIOS[0]:g}"),
            max(lowest.values()) - min(lowest.values()) < 6,
            "The density step grows in proportion to the interference; the rivals raise the error "
            "to a power under 1/2, which holds theirs back.",
        ),
        Claim(
            "The density filter gains on its rivals as the ratio grows, and passes them",
            _leads(DISPERSION_RATIOS, levels, NORMALISED),
            leads[-1] > max(leads[0], 0),
        ),
    ]
    panel = _panel("Fig. 5", "dispersion ratio", DISPERSION_RATIOS, levels)
    return Report(claims, [replace(panel, log_x=True)])


def figure_6(trials: Trials) -> Report:
    levels = _sweep([_curves(trials, (alpha, 1), (alpha, 0.1)) for alpha in ALPHAS])
    claim = Claim(
        "The density filter beats every rival at every alpha, without being told it",
        _leads(ALPHAS, levels, NORMALISED),
        _lead_db(levels, NORMALISED).min() > 0,
        f"Table 1 gives it five times the rivals' step; {_leads(ALPHAS, levels, MATCHED)}.",
    )
    return Report([claim], [_panel("Fig. 6", "alpha", ALPHAS, levels)])
