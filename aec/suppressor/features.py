"""What the network is told about each frame. Training uses this very code.

E is the linear stage's output, Y its echo estimate and X the aligned far end.
"""

from dataclasses import dataclass

import numpy as np

from aec.alignment.delay import Tracker
from aec.alignment.history import mix_weight
from aec.compiled import Floats, f32, pack, step, zeros
from aec.settings import Settings
from aec.suppressor.bands import BANDS, Bands, analyse, make_bands, overlap
from aec.suppressor.likeness import (
    ERROR,
    FAR,
    MIC,
    Likeness,
    compare,
    make_likeness,
    ripple_correlation,
)
from aec.vector import is_silent, log

# A row of BANDS each. The first four are log powers.
E_LEVEL, Y_LEVEL, X_LEVEL, X_ENVELOPE, REMOVED, EXCESS, COHERENCE, LIKENESS = range(8)
BAND_FEATURES = 8
STREAM_FEATURES = 14
FEATURES = BAND_FEATURES * BANDS + STREAM_FEATURES

LOG_SCALE = f32(0.2)  # brings natural logarithms of power to about unit range
DEPTH = f32(3e-9)  # powers are followed down to 85 dB under their reference
LEAST_REFERENCE = 1e-6  # -60 dBFS
REFERENCE_RISE = 0.2
REFERENCE_DECAY = 0.9985  # 0.65 dB/s
RINGING = f32(0.8)  # of the far end's envelope per frame: a room with an RT60 of 0.6 s
WAITING = f32(0.975)  # until the delay is known, the echo may come a second later
LEAK_FALL, LEAK_RISE = f32(0.07), f32(0.03)  # nepers per frame: tracks the 30% quantile
COHERENCE_RATE = f32(0.15)
PATIENCE_FRAMES = 300  # of far-end speech


@dataclass
class Features:
    rows: Floats  # the result: (BAND_FEATURES, BANDS)
    stream: Floats  # and what concerns all bands
    values: Floats  # both together
    bands: Bands
    likeness: Likeness
    frames: Floats
    spectra: Floats  # E, Y and X
    powers: Floats  # of E, Y and X per band, then Re(E conj(Y))
    levels: Floats  # for `likeness`
    far_block: Floats
    envelope: Floats  # of X
    leak: Floats  # the usual log ratio of E to that envelope
    smoothed: Floats  # the powers of E and Y, and their overlap
    ringing_blocks: int  # after which no echo of the far end can remain
    silent_blocks: int
    mic_reference: float = LEAST_REFERENCE
    far_reference: float = LEAST_REFERENCE
    far_frames: float = 0.0  # in which the far end spoke
    unheard_frames: float = 0.0  # the same, since the tracker was last sure of an echo


def make_features(block: int, settings: Settings) -> tuple[Floats, Features]:
    """The array that `extract` fills, and its state."""
    values = zeros(FEATURES)
    ringing_blocks = round((settings.max_delay_ms + settings.tail_ms) / 10)
    features = Features(
        values[:-STREAM_FEATURES].reshape(BAND_FEATURES, BANDS),
        values[-STREAM_FEATURES:],
        values,
        make_bands(block),
        make_likeness(),
        frames=zeros(3, 2 * block),
        spectra=zeros(3, 2, block + 1),
        powers=zeros(4, BANDS),
        levels=zeros(3, BANDS),
        far_block=zeros(block),
        envelope=zeros(BANDS),
        leak=zeros(BANDS),
        smoothed=zeros(3, BANDS),
        ringing_blocks=ringing_blocks,
        silent_blocks=ringing_blocks,
    )
    return values, pack(features)


@step
def extract(
    state: Features, tracker: Tracker, error: Floats, estimate: Floats, far: Floats
) -> bool:
    """Take in a block. Returns False, having measured E alone, if it cannot hold any echo."""
    rows = state.rows
    state.silent_blocks = state.silent_blocks + 1 if is_silent(far) else 0
    asleep = state.silent_blocks > state.ringing_blocks
    _measure_band_powers(state, np.int64(0), error)  # a bare 0 would compile a second copy
    if not asleep:
        _measure_echo(state, estimate, far)
    speaking = _follow_references(state)
    if asleep:
        return False
    _measure_levels(state, RINGING if tracker.peak >= 0 else WAITING)
    compare(state.likeness, state.levels, rows[X_LEVEL], rows[LIKENESS])
    _measure_excess(state, speaking)
    _measure_coherence(state.smoothed, state.powers, rows[COHERENCE])
    _describe_stream(state, tracker, speaking)
    for row in range(REMOVED):
        for b in range(BANDS):
            rows[row, b] = LOG_SCALE * rows[row, b] + f32(2)
    return True


@step
def _measure_band_powers(state: Features, signal: int | np.int64, block: Floats) -> None:
    spectrum = state.spectra[signal]
    analyse(state.bands, state.frames[signal], block, spectrum)
    overlap(state.bands, spectrum, spectrum, state.powers[signal])


@step
def _measure_echo(state: Features, estimate: Floats, far: Floats) -> None:
    mono = state.far_block
    for i in range(len(mono)):
        mono[i] = far[i, 0]
    for channel in range(1, far.shape[1]):
        for i in range(len(mono)):
            mono[i] += mix_weight(channel) * far[i, channel]
    for signal, block in enumerate((estimate, mono)):
        _measure_band_powers(state, signal + 1, block)
    overlap(state.bands, state.spectra[0], state.spectra[1], state.powers[3])


@step
def _follow_references(state: Features) -> bool:
    """Track the loud moments that levels are measured against. Says whether the far end speaks."""
    powers, mic_power, far_power = state.powers, f32(0), f32(0)
    for b in range(2, BANDS):  # from 100 Hz: DC and hum say nothing about level
        mic_power += powers[0, b] + powers[1, b]
        far_power += powers[2, b]
    state.mic_reference = _follow_peaks(state.mic_reference, mic_power)
    state.far_reference = _follow_peaks(state.far_reference, far_power)
    return far_power > 0.01 * state.far_reference


@step
def _follow_peaks(reference: float, power: float) -> float:
    risen = reference + REFERENCE_RISE * (power - reference)
    return max(risen, reference * REFERENCE_DECAY, LEAST_REFERENCE)


@step
def _measure_levels(state: Features, decay: float) -> None:
    powers, rows, levels, envelope = state.powers, state.rows, state.levels, state.envelope
    to_mic, to_far = f32(1 / state.mic_reference), f32(1 / state.far_reference)
    for b in range(BANDS):
        envelope[b] = max(powers[2, b], decay * envelope[b] + f32(1e-20))
    for b in range(BANDS):
        mic = max(powers[0, b] + powers[1, b] + f32(2) * powers[3, b], f32(0))
        levels[FAR, b] = log(powers[2, b] * to_far + DEPTH)
        levels[MIC, b] = log(mic * to_mic + DEPTH)
        levels[ERROR, b] = log(powers[0, b] * to_mic + DEPTH)
    for b in range(BANDS):
        rows[E_LEVEL, b] = levels[ERROR, b]
        rows[Y_LEVEL, b] = log(powers[1, b] * to_mic + DEPTH)
        rows[X_ENVELOPE, b] = log(envelope[b] * to_far + DEPTH)
        rows[REMOVED, b] = f32(2) * LOG_SCALE * (levels[MIC, b] - levels[ERROR, b])


@step
def _measure_excess(state: Features, speaking: bool) -> None:
    """By how much E exceeds what usually leaks through of X."""
    rows, leak = state.rows, state.leak
    offset = log(f32(state.mic_reference / state.far_reference))
    for b in range(BANDS):
        excess = rows[E_LEVEL, b] - rows[X_ENVELOPE, b] + offset - leak[b]
        leak[b] += f32(speaking) * (LEAK_RISE if excess > 0 else -LEAK_FALL)
        rows[EXCESS, b] = LOG_SCALE * min(max(excess, f32(-10)), f32(10))


@step
def _measure_coherence(smoothed: Floats, powers: Floats, coherence: Floats) -> None:
    for b in range(BANDS):
        error = smoothed[0, b] + COHERENCE_RATE * (powers[0, b] + f32(1e-17) - smoothed[0, b])
        estimate = smoothed[1, b] + COHERENCE_RATE * (powers[1, b] + f32(1e-17) - smoothed[1, b])
        shared = smoothed[2, b] + COHERENCE_RATE * (powers[3, b] + f32(1e-25) - smoothed[2, b])
        smoothed[0, b], smoothed[1, b], smoothed[2, b] = error, estimate, shared
        coherence[b] = f32(2) * shared / np.sqrt(error * estimate)


@step
def _describe_stream(state: Features, tracker: Tracker, speaking: bool) -> None:
    stream, rows, likeness, locked = state.stream, state.rows, state.likeness, tracker.peak >= 0
    state.far_frames += speaking
    state.unheard_frames = 0 if tracker.sure else state.unheard_frames + speaking
    stream[0] = locked
    stream[1] = tracker.sure
    stream[2] = min(tracker.score / 10, 2)
    stream[3] = 2 * min(state.far_frames / PATIENCE_FRAMES, 1)
    stream[4] = 2 * min(state.unheard_frames / PATIENCE_FRAMES, 1)
    stream[5] = LOG_SCALE * log(f32(min(state.mic_reference, 1))) + 1
    stream[6] = LOG_SCALE * log(f32(min(state.far_reference, 1))) + 1
    stream[7] = 0 if locked else stream[4]
    stream[8] = 4 * likeness.best
    stream[9] = 4 * likeness.aligned
    stream[10] = 0.5 * log(f32(likeness.lag + 1))
    stream[11] = 4 * ripple_correlation(rows[E_LEVEL], rows[X_LEVEL])
    stream[12] = 4 * ripple_correlation(rows[E_LEVEL], rows[Y_LEVEL])
    stream[13] = 4 * ripple_correlation(rows[E_LEVEL], rows[X_ENVELOPE])
