"""Means over clips, and the order of the cancellers."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import fmean, median

from aec.bench.clips import SCENARIOS
from aec.bench.results import ClipResult, Comparison, Figures

TOLERABLE_LOSS_DB = 6  # up to here a voice is only quieter; past it, words go missing
STEEP_COST = 3  # dB of ERLE for each dB lost past that
MUTING_DB = 20  # a voice that loses this much is as good as gone


@dataclass(frozen=True)
class Standing:
    canceller: str
    rank: int
    linear_rank: int | None
    score_db: float
    clips: int
    mutes: bool
    figures: Figures


def standings(cancellers: Sequence[str], clips: Sequence[ClipResult]) -> list[Standing]:
    """Best first, by ERLE less the cost of voice loss: turning everything down gains nothing.

    One that mutes the voice comes after all that do not, and one that failed on some clips after
    all that finished.
    """
    found = {name: [c.figures[name] for c in clips if name in c.figures] for name in cancellers}
    means = {name: _average(figures) for name, figures in found.items() if figures}
    loss = {name: figures.voice_loss_db or 0 for name, figures in means.items()}
    tier = {name: (loss[name] > MUTING_DB, -len(found[name])) for name in means}
    score = {name: (means[name].erle_db or 0) - _cost_db(loss[name]) for name in means}
    final = sorted(means, key=lambda name: (tier[name], -score[name]))
    linear = sorted(
        (name for name in means if means[name].linear_erle_db is not None),
        key=lambda name: (tier[name], -(means[name].linear_erle_db or 0)),
    )
    return [
        Standing(
            canceller=name,
            rank=rank,
            linear_rank=linear.index(name) + 1 if name in linear else None,
            score_db=round(score[name], 3),
            clips=len(found[name]),
            mutes=loss[name] > MUTING_DB,
            figures=means[name],
        )
        for rank, name in enumerate(final, 1)
    ]


def by_scenario(comparison: Comparison) -> dict[str, list[ClipResult]]:
    """The clips of each scenario that occurs."""
    groups = {name: [c for c in comparison.clips if c.scenario == name] for name in SCENARIOS}
    return {name: clips for name, clips in groups.items() if clips}


def _cost_db(loss_db: float) -> float:
    return min(loss_db, TOLERABLE_LOSS_DB) + STEEP_COST * max(0, loss_db - TOLERABLE_LOSS_DB)


def _average(figures: list[Figures]) -> Figures:
    """Means, but the median time to converge, which may be infinite."""
    averages = {}
    for name in (field.name for field in fields(Figures)):
        values = [value for one in figures if (value := getattr(one, name)) is not None]
        if values:
            averages[name] = median(values) if name == "converge_s" else fmean(values)
    return Figures(**averages)
