"""A comparison as rows of text, as JSON and as CSV."""

import csv
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple, TextIO

from aec.bench.ranking import STEEP_COST, TOLERABLE_LOSS_DB, Standing, by_scenario, standings
from aec.bench.results import ClipResult, Comparison, Figures

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Column(NamedTuple):
    figure: str
    heading: str  # in lines, to fit 80 columns
    decimals: int = 1


COLUMNS = (
    Column("erle_db", "ERLE\nfinal\ndB"),
    Column("linear_erle_db", "ERLE\nlinear\ndB"),
    Column("true_erle_db", "True\nfinal\ndB"),
    Column("true_linear_erle_db", "True\nlinear\ndB"),
    Column("converge_s", "To\n10 dB\ns"),
    Column("voice_loss_db", "Voice\nloss\ndB"),
    Column("echo_mos", "Echo\nMOS\n", 2),
    Column("voice_mos", "Voice\nMOS\n", 2),
    Column("latency_ms", "Lag\n\nms", 0),
    Column("cpu_percent", "CPU\n\n%"),
)


@dataclass(frozen=True)
class TextTable:
    title: str
    headings: list[str]
    rows: list[list[str]]
    notes: list[str]


def text_table(title: str, cancellers: Sequence[str], clips: Sequence[ClipResult]) -> TextTable:
    """A ranking, without the columns that hold nothing."""
    ranked = standings(cancellers, clips)
    columns = [c for c in COLUMNS if any(getattr(s.figures, c.figure) is not None for s in ranked)]
    rows = [
        [str(s.rank), s.canceller, *(_cell(getattr(s.figures, c.figure), c) for c in columns)]
        for s in ranked
    ]
    seconds, far_only_s = sum(c.seconds for c in clips), sum(c.far_only_s for c in clips)
    count = f"{len(clips)} clips, " if len(clips) > 1 else ""
    return TextTable(
        f"{title}: {count}{seconds:.0f} s, {far_only_s:.0f} s far-only",
        ["#\n\n", "Canceller\n\n", *(column.heading for column in columns)],
        rows,
        _notes(ranked, len(clips)),
    )


def summary_tables(comparison: Comparison) -> list[TextTable]:
    """One for each scenario where there are several, then one for everything."""
    clips = comparison.clips
    groups = {name: g for name, g in by_scenario(comparison).items() if len(g) < len(clips)}
    whole = clips[0].name if len(clips) == 1 else "All"
    return [text_table(t, comparison.cancellers, g) for t, g in [*groups.items(), (whole, clips)]]


def legend(comparison: Comparison) -> str:
    text = (
        "Ranked by final ERLE less voice loss; "
        f"each dB of loss past {TOLERABLE_LOSS_DB} counts {STEEP_COST} times."
    )
    if any(clip.voice == "probe" for clip in comparison.clips):
        text += " Where the clean near end is not known, the loss is that of a voice mixed in."
    return text


def as_json(comparison: Comparison) -> dict[str, Any]:
    def ranking(clips: Sequence[ClipResult]) -> list[dict[str, Any]]:
        return [_record(standing) for standing in standings(comparison.cancellers, clips)]

    return {
        "ranking": ranking(comparison.clips),
        "scenarios": {name: ranking(clips) for name, clips in by_scenario(comparison).items()},
        "clips": [_facts(clip) | {"ranking": ranking([clip])} for clip in comparison.clips],
        "failures": [asdict(failure) for failure in comparison.failures],
    }


def write_csv(comparison: Comparison, file: TextIO) -> None:
    """One row for each clip and canceller."""
    facts = ["clip", "scenario", "seconds", "far_only_s", "voice", "canceller", "rank", "score_db"]
    writer = csv.DictWriter(
        file, [*facts, *(field.name for field in fields(Figures))], extrasaction="ignore"
    )
    writer.writeheader()
    for clip in comparison.clips:
        for standing in standings(comparison.cancellers, [clip]):
            row = _facts(clip) | _record(standing)
            writer.writerow({key: _not_a_formula(value) for key, value in row.items()})


def _facts(clip: ClipResult) -> dict[str, Any]:
    names = ("scenario", "rate", "seconds", "far_only_s", "voice")
    facts = {name: getattr(clip, name) for name in names}
    return {"clip": clip.name, **facts, "problems": sorted(clip.problems)}


def _record(standing: Standing) -> dict[str, Any]:
    record = asdict(standing)
    figures = record.pop("figures").items()
    return record | {k: None if v in (None, math.inf) else round(v, 3) for k, v in figures}


def _not_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _cell(value: float | None, column: Column) -> str:
    if value is None:
        return "-"
    return "never" if value == math.inf else f"{value:z.{column.decimals}f}"


def _notes(ranked: list[Standing], clips: int) -> list[str]:
    notes = []
    if all(standing.figures.erle_db is None for standing in ranked):
        notes.append("No ERLE: no echo was heard on its own for half a second.")
    if all(standing.figures.voice_loss_db is None for standing in ranked):
        notes.append("No voice loss: too little voice was heard, so muting would go unnoticed.")
    has_linear_rivals = any(standing.linear_rank == 2 for standing in ranked)
    for standing in ranked:
        name, loss_db = standing.canceller, standing.figures.voice_loss_db or 0
        if standing.linear_rank == 1 and standing.rank > 1 and has_linear_rivals:
            notes.append(f"{name} has the best linear stage.")
        if loss_db > TOLERABLE_LOSS_DB:
            harm = "mutes" if standing.mutes else "damages"
            notes.append(f"{name} {harm} the voice: it takes off {loss_db:.0f} dB.")
        if standing.clips < clips:
            notes.append(f"{name} is ranked down: it finished {standing.clips} of {clips} clips.")
    return notes
