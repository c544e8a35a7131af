"""Finds the far-only stretches of a clip from its inputs alone, so that no canceller has a say.

The echo's power in each band is predicted from the far end's. Power survives drift and distortion,
which defeat a filter. Where the microphone holds much more than predicted, someone is talking.
"""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.signal import fftconvolve

from aec.bench.levels import FRAMES_PER_S, SILENCE_POWER, active_power

SEGMENT_FRAMES = 30 * FRAMES_PER_S  # delay and gain are taken as steady for this long
MAX_LAG_FRAMES = 11 * FRAMES_PER_S  # files may start 10 s apart
USUAL_LAG_FRAMES = (-5, 65)  # a weaker peak will do between -0.1 and 1.3 s
USUAL_PEAK_SPREADS, UNUSUAL_PEAK_SPREADS = 4.5, 8
QUIET_FAR_POWER = 1e-7  # -70 dBFS
DECAY_PER_FRAME = 0.6  # of the echo's power: a reverberation time of 0.5 s
ECHO_LAGS = (-2, -1, 0, 1, 2, 3, 5, 7, 10, 13, 17)  # frames around the strongest echo
FITTING_ROUNDS, STEPS_PER_ROUND = 3, 10
RATIO_CAP = 3  # so that a talker cannot pull the prediction up
PREDICTION_MARGIN = 6  # the prediction is good to about 8 dB
TALKER_BANDS = 2  # that must exceed it
TALKER_MARGIN_FRAMES = 15  # on each side, for the syllables that the echo hides
SHORTEST_VOICE_FRAMES = 3  # anything shorter is a click
AUDIBLE_SHARE = 1e-3  # of a signal's active power


def far_only_frames(far: np.ndarray, mic: np.ndarray, *, has_talker: bool) -> np.ndarray:
    """One flag a frame, from the band powers of both signals."""
    segments = max(1, round(len(mic) / SEGMENT_FRAMES))
    bounds = np.linspace(0, len(mic), segments + 1).astype(int)
    flags = np.zeros(len(mic), bool)
    for start, stop in pairwise(bounds):
        heard = mic[start:stop]
        lag = _echo_lag(_padded(far, start - MAX_LAG_FRAMES, stop + MAX_LAG_FRAMES), heard)
        if lag is None and has_talker:
            continue
        played = _padded(far, start - (lag or 0), stop - (lag or 0))
        power = _ringing(played).sum(axis=1)
        flags[start:stop] = power > max(QUIET_FAR_POWER, AUDIBLE_SHARE * active_power(power))
        if has_talker:
            flags[start:stop] &= ~_widened(_talker_frames(played, heard))
    return flags


def true_far_only_frames(echo: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The same from the frame powers of the true echo and of all else that the microphone heard."""
    level = active_power(echo)
    talking = voice_frames(near) & (near > level * AUDIBLE_SHARE / 10)
    return (echo > np.maximum(near, level * AUDIBLE_SHARE)) & ~_widened(talking)


def voice_frames(near: np.ndarray) -> np.ndarray:
    """Where a near end with no echo in it rises out of its background."""
    threshold = max(10 * np.quantile(near, 0.05), AUDIBLE_SHARE * active_power(near), SILENCE_POWER)
    return _without_clicks(near > threshold)


def _padded(bands: np.ndarray, start: int, stop: int) -> np.ndarray:
    index = np.arange(start, stop)
    return bands.take(index, axis=0, mode="clip") * ((index >= 0) & (index < len(bands)))[:, None]


def _echo_lag(far: np.ndarray, mic: np.ndarray) -> int | None:
    """By how many frames the echo trails. `far` reaches `MAX_LAG_FRAMES` further each way."""
    match = fftconvolve(_changes(far)[::-1], _changes(mic), "valid", axes=0).sum(axis=1)
    lags = np.arange(-MAX_LAG_FRAMES, MAX_LAG_FRAMES + 1)
    overlapping = match[np.abs(lags) < max(len(mic) // 2, USUAL_LAG_FRAMES[1])]
    spread = 1.48 * np.median(np.abs(overlapping)) + SILENCE_POWER
    usual = (lags >= USUAL_LAG_FRAMES[0]) & (lags <= USUAL_LAG_FRAMES[1])
    strength = match / spread / np.where(usual, USUAL_PEAK_SPREADS, UNUSUAL_PEAK_SPREADS)
    return int(lags[strength.argmax()]) if strength.max() > 1 else None


def _changes(bands: np.ndarray) -> np.ndarray:
    """Rises and falls of each band's level, which an echo shares with its source."""
    level = np.log(bands + bands.mean(axis=0, dtype=float) * 0.01 + SILENCE_POWER)
    return np.diff(level, axis=0, prepend=level[:1]).clip(-2, 2)


def _ringing(far: np.ndarray) -> np.ndarray:
    """The far end's power, held a frame each way and then dying away as in a room."""
    level = np.log(ndimage.maximum_filter1d(far, 3, axis=0) + SILENCE_POWER, dtype=float)
    fall = -np.log(DECAY_PER_FRAME) * np.arange(len(far))[:, None]
    return np.exp(np.maximum.accumulate(level + fall, axis=0) - fall)


def _talker_frames(far: np.ndarray, mic: np.ndarray) -> np.ndarray:
    """Where the microphone holds more than the far end, already delayed, can explain."""
    causes = _causes(_smoothed(far))
    heard = _smoothed(mic).T + np.float32(SILENCE_POWER)
    scale = heard.mean(axis=1, keepdims=True)
    weights = np.full((len(heard), 1, causes.shape[1]), 0.1 / causes.shape[1], np.float32)
    talking = np.zeros(len(mic), bool)
    for _ in range(FITTING_ROUNDS):
        weights = _refitted(weights, causes, heard / scale, np.where(talking, 0.01, 1))
        expected = (weights @ causes)[:, 0] * scale
        excess = heard > PREDICTION_MARGIN * expected
        unexplained = (heard * excess).sum(axis=0)
        audible = unexplained > AUDIBLE_SHARE * active_power(expected.sum(axis=0))
        talking = _without_clicks(audible & (excess.sum(axis=0) >= TALKER_BANDS))
    return talking


def _causes(far: np.ndarray) -> np.ndarray:
    """(bands, causes, frames): what may add power to a band, each scaled to a mean of one."""
    ringing = _ringing(far)
    causes = [
        *(_padded(far, -lag, len(far) - lag) for lag in ECHO_LAGS),
        ringing,
        ringing.sum(axis=1, keepdims=True),  # distortion spreads power to other bands
        np.ones(1),  # the background
    ]
    stacked = np.stack(np.broadcast_arrays(*causes)).transpose(2, 0, 1) + SILENCE_POWER
    return np.ascontiguousarray(stacked / stacked.mean(axis=2, keepdims=True), np.float32)


def _refitted(
    weights: np.ndarray, causes: np.ndarray, heard: np.ndarray, trust: np.ndarray
) -> np.ndarray:
    """Multiplicative steps toward the least Itakura-Saito error, with large excesses capped."""
    across = causes.transpose(0, 2, 1)
    for _ in range(STEPS_PER_ROUND):
        expected = weights @ causes + np.float32(1e-9)
        emphasis = trust.astype(np.float32) / expected
        ratio = np.minimum(heard[:, None] / expected, RATIO_CAP)
        weights = weights * ((emphasis * ratio) @ across) / (emphasis @ across) + np.float32(1e-12)
    return weights


def _smoothed(bands: np.ndarray) -> np.ndarray:
    return ndimage.convolve1d(bands, [0.25, 0.5, 0.25], axis=0)


def _without_clicks(flags: np.ndarray) -> np.ndarray:
    return ndimage.binary_opening(flags, np.ones(SHORTEST_VOICE_FRAMES))


def _widened(flags: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter1d(flags, 2 * TALKER_MARGIN_FRAMES + 1)
