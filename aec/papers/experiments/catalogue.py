"""Every experiment, by the name that selects it and that its figure takes."""

from collections.abc import Callable
from typing import NamedTuple

from aec.papers.experiments import (
    convergence,
    double_talk,
    echo,
    excess_error,
    stable_signals,
    weight_tracks,
)
from aec.papers.experiments.report import Report, Trials


class Experiment(NamedTuple):
    title: str
    run: Callable[[Trials], Report]


EXPERIMENTS = {
    "mcc-1": Experiment("convergence of six filters", convergence.experiment_1),
    "mcc-2": Experiment("the kernel width", convergence.experiment_2),
    "mcc-3": Experiment("weight tracks", weight_tracks.experiment_3),
    "mcc-4": Experiment("steady-state error against theory", excess_error.experiment_4),
    "mcc-5": Experiment("echo cancellation", echo.experiment_5),
    "mcc-6": Experiment("ERLE of five filters", echo.experiment_6),
    "density-3-4": Experiment("Cauchy interference", stable_signals.figures_3_and_4),
    "density-5": Experiment("the signal-to-interference ratio", stable_signals.figure_5),
    "density-6": Experiment("the characteristic exponent", stable_signals.figure_6),
    "density-7": Experiment("speech in double talk", double_talk.figure_7),
}
