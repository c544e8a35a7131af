"""How closely the microphone's ups and downs follow the far end's, and how much later.

A microphone with its own echo control leaves fragments whose waveform no longer matches the far
end. No filter removes those and the delay tracker may miss them, but their rhythm gives them away.
"""

from dataclasses import dataclass

import numpy as np

from aec.compiled import Floats, f32, pack, step, zeros
from aec.suppressor.bands import BANDS
from aec.vector import copy

LAGS = 120  # frames
GROUP_BANDS = 8
GROUPS = BANDS // GROUP_BANDS
FAR, MIC, ERROR = 0, 1, 2
LOWEST_LEVEL = f32(-14)  # nepers under the reference: fainter changes are noise
TREND_RATE = f32(0.1)
SLOW_MEMORY = f32(0.993)  # 1.4 s, for the lag
FAST_MEMORY = f32(0.92)  # 120 ms, for what is happening now
ALIGNED_LAGS, ALIGNED_BONUS = 3, f32(1.25)  # the aligner is usually right
RIPPLE_BANDS = 44  # narrow enough to show a voice's harmonics


@dataclass
class Likeness:
    trends: Floats  # (3, BANDS): running mean of each signal's level
    changes: Floats  # the level less that mean
    far_past: Floats  # (LAGS, 2, BANDS): a ring of the far end's level and change
    group_past: Floats  # (GROUPS, 2 LAGS): its change per group, twice over, the newest first
    scores: Floats  # per lag
    sums: Floats  # (3, BANDS): the squared changes of far end and error, and their product
    newest: int = 0
    far_energy: float = 0.0
    mic_energy: float = 0.0
    lag: int = 0  # the results
    best: float = 0.0  # correlation at that lag
    aligned: float = 0.0  # and with none


def make_likeness() -> Likeness:
    trends, past = zeros(3, BANDS) + LOWEST_LEVEL, zeros(LAGS, 2, BANDS)
    past[:, 0] = LOWEST_LEVEL
    sums = zeros(3, BANDS)
    return pack(Likeness(trends, zeros(3, BANDS), past, zeros(GROUPS, 2 * LAGS), zeros(LAGS), sums))


@step
def compare(state: Likeness, levels: Floats, late_far: Floats, correlation: Floats) -> None:
    """From the log powers of FAR, MIC and ERROR, find the far end's at the likeliest lag, and how
    the error has lately followed it in each band."""
    trends, changes, sums = state.trends, state.changes, state.sums
    for signal in range(3):
        for b in range(BANDS):
            changes[signal, b] = max(levels[signal, b], LOWEST_LEVEL) - trends[signal, b]
            trends[signal, b] += TREND_RATE * changes[signal, b]
    state.newest = (state.newest + LAGS - 1) % LAGS
    copy(levels[FAR], state.far_past[state.newest, 0])
    copy(changes[FAR], state.far_past[state.newest, 1])
    _find_lag(state)
    past = state.far_past[(state.newest + state.lag) % LAGS]
    copy(past[0], late_far)
    for b in range(BANDS):
        far, error = past[1, b], changes[ERROR, b]
        far_sum = FAST_MEMORY * sums[0, b] + far * far + f32(0.3)
        error_sum = FAST_MEMORY * sums[1, b] + error * error + f32(0.3)
        shared = FAST_MEMORY * sums[2, b] + far * error + f32(1e-6)
        sums[0, b], sums[1, b], sums[2, b] = far_sum, error_sum, shared
        correlation[b] = f32(2) * shared / np.sqrt(far_sum * error_sum)


@step
def _find_lag(state: Likeness) -> None:
    scores, changes, newest = state.scores, state.changes, state.newest
    far_energy, mic_energy = SLOW_MEMORY * state.far_energy, SLOW_MEMORY * state.mic_energy
    for lag in range(LAGS):
        scores[lag] = SLOW_MEMORY * scores[lag] + f32(1e-6)
    for group in range(GROUPS):
        far, mic, past = f32(0), f32(0), state.group_past[group, newest:]
        for b in range(group * GROUP_BANDS, (group + 1) * GROUP_BANDS):
            far += changes[FAR, b]
            mic += changes[MIC, b]
        past[0] = past[LAGS] = far
        far_energy, mic_energy = far_energy + far * far + 10, mic_energy + mic * mic + 10
        for lag in range(LAGS):
            scores[lag] += mic * past[lag]
    best, best_score = 0, f32(0)
    for lag in range(LAGS):
        score = scores[lag] * (ALIGNED_BONUS if lag < ALIGNED_LAGS else f32(1))
        if score > best_score:
            best, best_score = lag, score
    scale = 1 / np.sqrt(far_energy * mic_energy)
    state.far_energy, state.mic_energy = far_energy, mic_energy
    state.lag, state.best, state.aligned = best, scale * scores[best], scale * scores[1]


@step
def ripple_correlation(a: Floats, b: Floats) -> float:
    """Whether two log spectra have their harmonics in the same places."""
    shared, a_energy, b_energy = f32(0), f32(4), f32(4)
    for i in range(RIPPLE_BANDS - 4):
        a_ripple = a[i + 2] - f32(0.25) * (a[i] + a[i + 1] + a[i + 3] + a[i + 4])
        b_ripple = b[i + 2] - f32(0.25) * (b[i] + b[i + 1] + b[i + 3] + b[i + 4])
        shared += a_ripple * b_ripple
        a_energy += a_ripple * a_ripple
        b_energy += b_ripple * b_ripple
    return shared / np.sqrt(a_energy * b_energy)
