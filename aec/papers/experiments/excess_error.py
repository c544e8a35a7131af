"""MCC-Newton paper, experiment 4: the steady-state EMSE of eq. 36 against simulation."""

import numpy as np

from aec import papers
from aec.papers.checks import Floats
from aec.papers.experiments.identification import decibels, through
from aec.papers.experiments.report import Claim, Panel, Report, Trials, against

RUNS, SAMPLES = 100, 2000
# The paper gives no length. Its largest step is stable at 5 taps, but not at experiment 1's 20.
TAPS, LONG_TAPS = 5, 20
FIXED = {"step": 0.07, "kernel_width": 5.0, "noise_variance": 0.09}
STEPS = np.linspace(0.01, 0.15, 8)
KERNEL_WIDTHS = np.array([1.0, 2, 3, 5, 10, 15, 20, 25])
NOISE_VARIANCES = np.linspace(0.01, 0.25, 7)
SMALL_STEPS = np.array([0.01, 0.02, 0.03])
AGREEMENT_DB = 1.0


def _simulated_emse(
    trials: Trials, taps: int, *, step: float, kernel_width: float, noise_variance: float
) -> float:
    path, powers = np.eye(taps)[taps // 2], []
    for rng in trials.generators(RUNS):
        inputs, noise = rng.standard_normal(SAMPLES), rng.normal(0, noise_variance**0.5, SAMPLES)
        adaptive = papers.MccNewton(np.eye(taps), step=step, kernel_width=kernel_width)
        excess = adaptive.process(inputs, through(path, inputs) + noise) - noise
        powers.append(np.mean(excess[SAMPLES // 2 :] ** 2))
    return float(np.mean(powers))


def _sweep(trials: Trials, taps: int, name: str, values: Floats) -> dict[str, Floats]:
    points = [FIXED | {name: value} for value in values]
    return {
        "eq. 36, corrected": decibels([papers.steady_state_emse(taps, **at) for at in points]),
        "simulated": decibels([_simulated_emse(trials, taps, **at) for at in points]),
    }


def _gaps(sweep: dict[str, Floats]) -> Floats:
    theory, simulation = sweep.values()
    return np.abs(theory - simulation)


def experiment_4(trials: Trials) -> Report:
    axes = {"step": STEPS, "kernel_width": KERNEL_WIDTHS, "noise_variance": NOISE_VARIANCES}
    sweeps = {name: _sweep(trials, TAPS, name, values) for name, values in axes.items()}
    step_gaps = _gaps(sweeps["step"])
    small_gap = max(
        step_gaps[FIXED["step"] + 1e-9 >= STEPS].max(),
        _gaps(sweeps["kernel_width"]).max(),
        _gaps(sweeps["noise_variance"]).max(),
    )
    long_gap = _gaps(_sweep(trials, LONG_TAPS, "step", SMALL_STEPS)).max()
    rises = {name: sweep["simulated"][-1] - sweep["simulated"][0] for name, sweep in sweeps.items()}
    claims = [
        Claim(
            f"Theory matches simulation within {AGREEMENT_DB:g} dB at small steps",
            f"largest gap {small_gap:.2f} dB at {TAPS} taps (steps to {FIXED['step']}, every width "
            f"and variance), {long_gap:.2f} dB at {LONG_TAPS} taps (steps to {SMALL_STEPS[-1]})",
            max(small_gap, long_gap) < AGREEMENT_DB,
            "With the misprints of eq. 36 corrected.",
        ),
        Claim(
            f"Theory matches simulation as closely up to a step of {STEPS[-1]}",
            f"largest gap {step_gaps.max():.2f} dB at {TAPS} taps",
            step_gaps.max() < AGREEMENT_DB,
            "Eq. 32 takes x'R^-1 x to be independent of the error, which fails as the step grows.",
        ),
        Claim(
            "The EMSE grows with the step, the kernel width and the noise",
            ", ".join(f"{name.replace('_', ' ')} {rise:+.1f}" for name, rise in rises.items())
            + " dB from one end of its range to the other",
            min(rises.values()) > 0,
        ),
    ]
    panels = [
        Panel(f"Fig. {figure}", name.replace("_", " "), "EMSE (dB)", against(axes[name], sweep))
        for figure, (name, sweep) in enumerate(sweeps.items(), start=8)
    ]
    return Report(claims, panels)
