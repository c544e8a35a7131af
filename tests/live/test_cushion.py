import numpy as np
import pytest

from aec.audio.cushion import Cushion
from aec.audio.ring import Ring

RATE, BLOCK = 16000, 160


def run(seconds, drift_ppm=0, burst_at_s=None):
    """A tone through a cushioned ring: what was read, and the milliseconds held at each read."""
    ring, cushion = Ring(10 * RATE, 1), Cushion(RATE, 30)
    heard, levels, written = [], [], 0
    for tick in range(seconds * 100):
        due = (tick + 1) * (1 + drift_ppm / 1e6) + 200 * (tick / 100 >= (burst_at_s or np.inf))
        while written + 1 <= due or not written:
            tone = np.sin(2 * np.pi * 200 / RATE * (written * BLOCK + np.arange(BLOCK)))
            ring.write(cushion.fit(tone[:, None], ring.frames))
            written += 1
        levels.append(ring.frames * 1000 / RATE)
        heard.append(ring.read(BLOCK)[:, 0])
    return np.concatenate(heard), np.array(levels)


@pytest.mark.parametrize("drift_ppm", [-500, 500])
def test_drift_is_absorbed_without_a_click(drift_ppm):
    heard, levels = run(240, drift_ppm)  # 120 ms of drift
    assert levels.min() >= 10 and levels.max() <= 70
    slope = 2 * np.pi * 200 / RATE
    assert np.abs(np.diff(heard, 2)[RATE:]).max() < slope / 4


def test_equal_clocks_change_no_sample():
    heard, _ = run(3)
    tone = np.sin(2 * np.pi * 200 / RATE * np.arange(len(heard) - 480))
    np.testing.assert_allclose(heard[480:], tone, atol=1e-6)


def test_the_backlog_of_a_stall_is_gone_within_two_seconds():
    _, levels = run(5, burst_at_s=1)
    assert levels.max() <= 230
    assert levels[300:].max() <= levels[50]
