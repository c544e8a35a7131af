"""Delay, jumps and drift."""

import numpy as np
import pytest
from engine_tools import RATE, erle, linear, problems, ratio_db, stream, take
from hypothesis import given, settings
from hypothesis import strategies as st

import aec
from aec.alignment.history import make_history, recent, record
from aec.compiled import kernel


@pytest.mark.parametrize("delay_ms", [0, 3, 10, 63, 65, 250, 600, 950, 1190])
def test_the_delay_is_found_with_no_flag(delay_ms):
    heard = take(7, delay_ms=delay_ms)
    out, canceller = stream(heard.mic, heard.far, suppress=False)
    assert canceller.stats.delay_ms == pytest.approx(delay_ms, abs=3)
    assert erle(heard, out, 5) > 27


def test_the_delay_is_found_under_a_louder_talker():
    heard = take(delay_ms=700, talker_from_s=0, voice_dbfs=-20)
    out, canceller = stream(heard.mic, heard.far, suppress=False)
    assert canceller.stats.delay_ms == pytest.approx(700, abs=3)
    assert erle(heard, out, 7) > 15


@pytest.mark.parametrize("jump_ms", [-150, -50, -5, 0.5, 5, 50, 500])
def test_the_filter_moves_with_a_jump(jump_ms):
    heard = take(delay_ms=200, delay_jumps=((6, 200 + jump_ms),))
    assert erle(heard, linear(heard), 7.5, 9) > 24


@pytest.mark.parametrize("lost_from", ["mic", "far"])
def test_it_is_back_within_two_seconds_of_a_dropout(lost_from):
    heard = take(delay_ms=100)
    signals = {"mic": heard.mic[:-800], "far": heard.far[:-800]}
    signals[lost_from] = np.delete(getattr(heard, lost_from), slice(6 * RATE, 6 * RATE + 800))
    out, _ = stream(**signals, suppress=False)
    assert ratio_db(signals["mic"], out, 8) > 24


def test_it_is_back_within_two_seconds_of_a_stall():
    heard = take(12)
    mic, far = (np.delete(x, slice(6 * RATE, 8 * RATE)) for x in (heard.mic, heard.far))
    assert ratio_db(mic, stream(mic, far, suppress=False)[0], 8) > 24


@pytest.mark.parametrize("drift_ppm", [-300, -20, 20, 300])
def test_drift_is_corrected_and_reported(drift_ppm):
    heard = take(30, drift_ppm=drift_ppm)
    out, canceller = stream(heard.mic, heard.far, suppress=False)
    assert canceller.stats.drift_ppm == pytest.approx(drift_ppm, abs=5)
    assert erle(heard, out, 20) > 28
    assert ("drift" in problems(canceller)) == (abs(drift_ppm) > 100)


def test_drift_is_followed_from_a_delay_of_nothing():
    heard = take(40, drift_ppm=300, delay_ms=0)
    assert erle(heard, linear(heard), 30) > 25


def test_offline_a_delay_that_drifts_below_zero_is_topped_up():
    heard = take(100, drift_ppm=-300, delay_ms=20)
    assert erle(heard, aec.cancel(heard.mic, heard.far, RATE, suppress=False), 85) > 28


@pytest.mark.parametrize("delay_ms", [-9900, -2000, -10, 3000, 9900])
def test_offline_a_pair_is_lined_up_first(delay_ms):
    heard = take(20, delay_ms=delay_ms)
    out = aec.cancel(heard.mic, heard.far, RATE, suppress=False)
    start_s = max(delay_ms / 1000, 0) + 5
    assert erle(heard, out, start_s, start_s + 4) > 25


_record = kernel(lambda history, mic, far: record(history, mic, far))


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(1, 40), st.integers(1, 880))
def test_the_history_holds_the_latest_samples_in_order(blocks, count):
    rings, history = make_history(8000, 80, 1, 0.1)
    values = np.arange(1, 80 * blocks + 1, dtype=np.float32)
    for block in values.reshape(-1, 80):
        _record(history, block, -block[:, None])
    expected = np.pad(values, (count, 0))[-count:]
    assert np.array_equal(recent(rings.mic, len(values), count), expected)
    assert np.array_equal(recent(rings.far, len(values), count)[0], -expected)
