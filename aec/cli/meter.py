"""The meter of a live run: a panel on a terminal, plain lines elsewhere."""

from collections import deque
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from rich.panel import Panel
from rich.text import Text

from aec.cli.terminal import printable
from aec.metrics.stats import Stats

MAX_WIDTH, MIN_WIDTH = 100, 40
LABEL_WIDTH = 11
HISTORY_STEP_S = 0.5
HISTORY_ROWS, DB_PER_ROW = 4, 15
FLOOR_DBFS = -80
RISING, WIDENING = " ▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉"
LINEAR_STYLE, SUPPRESSED_STYLE = "green", "cyan"


@dataclass(frozen=True)
class Reading:
    """All that the meter shows at one moment."""

    stats: Stats
    canceller: str
    suppressing: bool
    bypassed: bool
    cpu_share: float
    dropouts: int
    caption: str = ""


class Meter:
    """Draws readings, and remembers the ERLE of those before."""

    def __init__(self, title: str, *, keys: bool) -> None:
        self._title = title
        self._keys = keys
        self._history: deque[tuple[float, float] | None] = deque(maxlen=MAX_WIDTH)
        self._step = -1

    def panel(self, reading: Reading, width: int) -> Panel:
        stats = reading.stats
        self._remember(stats)
        width = max(MIN_WIDTH, min(width, MAX_WIDTH))
        span = width - 4 - LABEL_WIDTH
        lines = [
            _labelled("ERLE", _erle(reading)),
            *self._chart(span),
            Text(),
            _labelled("Far end", _level(stats.far_dbfs, span, "blue")),
            _labelled("Microphone", _level(stats.mic_dbfs, span, "yellow")),
            _labelled("Output", _level(stats.out_dbfs, span, "green")),
            Text(),
            _labelled("Talking", Text(_talking(stats), "bold")),
            _labelled("Stream", Text(_stream(reading))),
        ]
        if reading.caption:
            lines.append(Text(printable(reading.caption), "dim"))
        lines += [Text(f"! {printable(problem)}", "bold yellow") for problem in stats.problems]
        return Panel(
            Text("\n").join(lines),
            title=Text(f"{self._title}  {_clock(stats.seconds)}", "bold"),
            title_align="left",
            subtitle=self._switches(reading),
            subtitle_align="left",
            width=width,
        )

    def _remember(self, stats: Stats) -> None:
        step = int(stats.seconds / HISTORY_STEP_S)
        self._history.extend([None] * min(step - self._step, MAX_WIDTH))
        self._step = step
        if stats.measuring and stats.erle_db is not None and stats.linear_erle_db is not None:
            self._history[-1] = (stats.erle_db, stats.linear_erle_db)

    def _chart(self, span: int) -> list[Text]:
        points = list(self._history)[-span:]
        rows = []
        for row in reversed(range(HISTORY_ROWS)):
            floor_db = row * DB_PER_ROW
            line = Text()
            line.append(f"{floor_db + DB_PER_ROW:>{LABEL_WIDTH - 5}} dB ┤", "dim")
            for style, cells in groupby((_cell(p, floor_db) for p in points), itemgetter(1)):
                line.append("".join(glyph for glyph, _ in cells), style)
            rows.append(line)
        legend = Text.assemble(
            ("█", LINEAR_STYLE), " filter  ", ("█", SUPPRESSED_STYLE), " suppressor  · not measured"
        )
        legend.append(f"  ({span * HISTORY_STEP_S:.0f} s)", "dim")
        return [*rows, _labelled("", legend)]

    def _switches(self, reading: Reading) -> Text:
        states = {
            "c": printable(reading.canceller),
            "s": f"suppressor {'on' if reading.suppressing else 'off'}",
            "b": f"bypass {'on' if reading.bypassed else 'off'}",
            "q": "quit",
        }
        if not self._keys:
            return Text(f"{states['c']}, {states['s']}")
        labels = (Text.assemble((f"[{key}]", "bold"), f" {text}") for key, text in states.items())
        return Text("  ").join(labels)


def plain_line(reading: Reading) -> str:
    stats = reading.stats
    return (
        f"{_clock(stats.seconds)}  ERLE {_erle(reading).plain}  "
        f"far {stats.far_dbfs:.0f}  mic {stats.mic_dbfs:.0f}  out {stats.out_dbfs:.0f} dBFS  "
        f"talking: {_talking(stats)}  {_stream(reading)}"
    )


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _labelled(label: str, content: Text) -> Text:
    return Text.assemble(label.ljust(LABEL_WIDTH), content)


def _erle(reading: Reading) -> Text:
    stats = reading.stats
    if reading.bypassed:
        return Text("bypassed: the output is the plain microphone", "bold red")
    if not stats.measuring or stats.erle_db is None or stats.linear_erle_db is None:
        reason = "the near end is talking" if stats.near_active else "waiting for the far end"
        last = "" if stats.erle_db is None else f" (last {stats.erle_db:.1f} dB)"
        return Text(f"not measured: {reason}{last}", "dim")
    return Text.assemble(
        (f"{stats.erle_db:.1f} dB", f"bold {SUPPRESSED_STYLE}"),
        (f"  filter alone {stats.linear_erle_db:.1f} dB", LINEAR_STYLE),
        "  converged" if stats.converged else "  learning",
    )


def _cell(point: tuple[float, float] | None, floor_db: float) -> tuple[str, str]:
    """One character of the chart, and its style."""
    if point is None:
        return " " if floor_db else "·", "dim"
    erle_db, linear_db = point
    eighths = min(8, max(0 if floor_db else 1, round(8 * (erle_db - floor_db) / DB_PER_ROW)))
    by_filter = linear_db >= floor_db + eighths * DB_PER_ROW / 16
    return RISING[eighths], LINEAR_STYLE if by_filter else SUPPRESSED_STYLE


def _level(dbfs: float, span: int, style: str) -> Text:
    figure = f"{dbfs:4.0f} dBFS" if dbfs > FLOOR_DBFS else "silent"
    cells = span - 10
    share = min(1, max(0, 1 - dbfs / FLOOR_DBFS))
    whole, eighths = divmod(round(8 * cells * share), 8)
    bar = ("█" * whole + WIDENING[eighths]).ljust(cells)[:cells]
    return Text.assemble((bar, style), figure.rjust(10))


def _talking(stats: Stats) -> str:
    return ("nobody", "far end", "near end", "both")[stats.far_active + 2 * stats.near_active]


def _stream(reading: Reading) -> str:
    stats = reading.stats
    delay = "unknown" if stats.delay_ms is None else f"{stats.delay_ms:.0f} ms"
    return (
        f"delay {delay}  drift {round(stats.drift_ppm):+d} ppm  "
        f"CPU {reading.cpu_share:.0%}  dropouts {reading.dropouts}"
    )
