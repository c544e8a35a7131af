"""A fractional delay line, steered so that the echo estimate stays in time with the echo.

If the echo comes d samples later than its estimate y, the error holds -d y'. Correlating the two
measures d, and a Kalman filter over delay and drift weighs that against whatever else the error
holds, so double talk needs no detector.
"""

from dataclasses import dataclass

import numpy as np

from aec.alignment.history import History, recent_samples
from aec.compiled import Floats, f32, pack, step, zeros
from aec.vector import clear, copy

REACH = 24  # samples each side of the interpolated one; shorter delays stay whole and fixed
PHASES = 64
STEER_BLOCKS = 4
INDEPENDENT_SAMPLES = 10.0  # in STEER_BLOCKS of speech
WANDER_S = 2e-6  # the delay's random walk, per steer
DRIFT_WALK = 3e-7  # the drift's
DRIFT_PRIOR = 1e-4
MAX_DRIFT = 1e-3


@dataclass
class DelayLine:
    """Times are in samples; drift is in samples per sample."""

    sincs: Floats  # (PHASES + 1, 2 * REACH)
    row: Floats
    rate: float
    longest: float
    delay: float = 0.0
    drift: float = 0.0
    delay_variance: float = 0.0
    covariance: float = 0.0
    drift_variance: float = DRIFT_PRIOR**2
    blocks: int = 0
    error_slope: float = 0.0  # sums since the last steer
    slope_power: float = 0.0
    error_power: float = 0.0


def make_delay_line(rate: int, longest: int, scratch: int) -> DelayLine:
    offsets = np.arange(-REACH, REACH) + np.linspace(0, 1, PHASES + 1)[:, None]
    sincs = np.sinc(offsets) * np.i0(5 * np.sqrt(1 - (offsets / REACH) ** 2)) / np.i0(5)
    return pack(DelayLine(sincs.astype(np.float32), zeros(scratch), float(rate), float(longest)))


@step
def read(line: DelayLine, history: History, delayed: Floats) -> None:
    """Fill `delayed` (frames, channels) with the far end up to now, `line.delay` late."""
    count, whole = len(delayed), int(line.delay)
    phase = (line.delay - whole) * PHASES
    below, above = line.sincs[int(phase)], line.sincs[int(phase) + 1]
    blend, row = f32(phase - int(phase)), line.row[:count]
    for channel in range(delayed.shape[1]):
        ring, end = history.far[channel], history.frames - whole
        if whole < REACH:
            copy(recent_samples(ring, end, count), row)
        else:
            samples = recent_samples(ring, end + REACH, count + 2 * REACH)
            clear(row)
            for tap in range(0, 2 * REACH, 4):  # four at a time: the stores are the bottleneck
                a = below[tap] + blend * (above[tap] - below[tap])
                b = below[tap + 1] + blend * (above[tap + 1] - below[tap + 1])
                c = below[tap + 2] + blend * (above[tap + 2] - below[tap + 2])
                d = below[tap + 3] + blend * (above[tap + 3] - below[tap + 3])
                x = samples[tap:]
                for i in range(count):
                    row[i] += a * x[i] + b * x[i + 1] + c * x[i + 2] + d * x[i + 3]
        for i in range(count):
            delayed[i, channel] = row[i]


@step
def steer(line: DelayLine, error: Floats, estimate: Floats) -> None:
    if line.delay < REACH:
        return
    error_slope, slope_power, error_power = f32(0), f32(0), f32(0)
    for i in range(len(error) - 3):
        # Both sides are differenced once more, which flattens speech's spectrum and drops DC.
        change = error[i + 2] - error[i + 1]
        slope = f32(0.5) * (estimate[i + 3] - estimate[i + 2] - estimate[i + 1] + estimate[i])
        error_slope += change * slope
        slope_power += slope * slope
        error_power += change * change
    line.error_slope += error_slope
    line.slope_power += slope_power
    line.error_power += error_power
    line.delay += line.drift * len(error)
    line.blocks += 1
    if line.blocks % STEER_BLOCKS == 0:
        _correct(line, STEER_BLOCKS * len(error))
    line.delay = min(max(line.delay, REACH), line.longest)


@step
def _correct(line: DelayLine, span: int) -> None:
    line.delay_variance += (
        span * (2 * line.covariance + span * line.drift_variance) + (WANDER_S * line.rate) ** 2
    )
    line.covariance += span * line.drift_variance
    line.drift_variance += DRIFT_WALK**2
    most = (1e-4 * line.rate) ** 2  # the measurement is linear only for a fraction of a period
    if line.delay_variance > most:
        line.covariance *= most / line.delay_variance
        line.delay_variance = most
    line.drift_variance = min(line.drift_variance, DRIFT_PRIOR**2)
    if line.slope_power > 1e-18:
        lateness = -line.error_slope / line.slope_power
        noise = (line.error_power / line.slope_power + 1e-6) / INDEPENDENT_SAMPLES
        total = line.delay_variance + noise
        line.delay += line.delay_variance / total * lateness
        drift = line.drift + line.covariance / total * lateness
        line.drift = min(max(drift, -MAX_DRIFT), MAX_DRIFT)
        line.drift_variance -= line.covariance**2 / total
        line.covariance *= noise / total
        line.delay_variance *= noise / total
    line.error_slope = line.slope_power = line.error_power = 0.0
