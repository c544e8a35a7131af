"""What an experiment is given, and what it hands back."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from aec.papers.checks import Floats


@dataclass(frozen=True)
class Trials:
    """The Monte Carlo runs of an experiment: the paper's number, unless `runs` overrides it."""

    seed: int = 0
    runs: int | None = None

    def generators(self, stated_runs: int) -> list[np.random.Generator]:
        """One generator a run. Every call starts afresh, so rival filters hear the same signals."""
        return np.random.default_rng(self.seed).spawn(self.runs or stated_runs)


@dataclass(frozen=True)
class Claim:
    """A statement of the paper, the figures that test it, and what explains them."""

    statement: str
    measured: str
    holds: bool
    note: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "holds", bool(self.holds))  # numpy's own bool is not JSON


@dataclass(frozen=True)
class Panel:
    """One set of axes, with a curve for each name."""

    title: str
    x_label: str
    y_label: str
    curves: dict[str, tuple[ArrayLike, ArrayLike]]
    log_x: bool = False
    y_range: tuple[float, float] | None = None  # keeps a runaway from flattening the rest
    surface: tuple[Floats, Floats, Floats] | None = None  # x, y and height, drawn as contours
    double_talk: list[tuple[float, float]] = field(default_factory=list)  # stretches of x to shade


@dataclass(frozen=True)
class Report:
    claims: list[Claim]
    panels: list[Panel]


def against(x: ArrayLike, curves: dict[str, Floats]) -> dict[str, tuple[ArrayLike, ArrayLike]]:
    return {name: (x, y) for name, y in curves.items()}


def listing(values: dict[str, float], unit: str, digits: int = 1) -> str:
    """'LMS -20.0, RLS -25.1 dB'"""
    return ", ".join(f"{name} {value:.{digits}f}" for name, value in values.items()) + f" {unit}"
