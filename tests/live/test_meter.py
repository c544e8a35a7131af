import io
from dataclasses import replace

import pytest
from rich.console import Console

import aec
from aec.cli.meter import Meter, Reading, plain_line
from aec.metrics.stats import Problem


def reading(**changes):
    values = {"erle_db": 44.0, "linear_erle_db": 29.0, "measuring": True, "far_active": True}
    values |= {"delay_ms": 62.4, "far_dbfs": -20.0, "mic_dbfs": 12.0, "out_dbfs": -120.0}
    stats = replace(aec.EchoCanceller(8000).stats, **values | changes)
    return Reading(stats, "mcc-newton", True, False, 0.04, 3)


def draw(meter, shown, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(meter.panel(shown, width))
    return console.file.getvalue()


def test_shows_every_figure():
    shown = draw(Meter("aec live", keys=True), reading())
    for text in ("44.0 dB", "29.0 dB", "-20 dBFS", "delay 62 ms", "CPU 4%", "dropouts 3", "[q]"):
        assert text in shown


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_history_scrolls_inside_the_panel(width):
    meter, start = Meter("aec live", keys=True), reading()
    for step in range(300):
        now = replace(start, stats=replace(start.stats, seconds=step / 2))
        meter.panel(now, width)
    lines = draw(meter, now, width).splitlines()
    assert {len(line) for line in lines} == {min(width, 100)}
    span = min(width, 100) - 15
    assert [line.count("█") for line in lines if "┤" in line] == [0, 0, span, span]


def test_double_talk_is_not_passed_off_as_a_measurement():
    both = reading(measuring=False, near_active=True)
    for shown in (draw(Meter("", keys=False), both), plain_line(both)):
        assert "not measured: the near end is talking" in shown
        assert "both" in shown


def test_problems_are_shown_as_text():
    problem = Problem("x", "[red]Disk\x1b[2J full.", "Free some space.")
    shown = draw(Meter("", keys=False), reading(problems=(problem,)))
    assert r"[red]Disk\x1b[2J full. Free some space." in shown
