"""What the network is told about each frame. Training uses this very code."""

from dataclasses import dataclass

import numpy as np

from aec.alignment.delay import Tracker
from aec.compiled import Floats, f32, pack, step, zeros
from aec.suppressor.bands import BANDS, Bands, analyse, make_bands, overlap
from aec.vector import log

BAND_FEATURES = 7
STREAM_FEATURES = 8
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
    values: Floats  # the result
    bands: Bands
    frames: Floats  # error, echo estimate and far end
    spectra: Floats  # E, Y and X
    powers: Floats  # of E, Y and X per band, then Re(E conj(Y))
    far_block: Floats
    envelope: Floats  # of X
    leak: Floats  # the usual log ratio of E to that envelope
    smoothed: Floats  # the powers of E and Y, and their overlap
    mic_reference: float = LEAST_REFERENCE
    far_reference: float = LEAST_REFERENCE
    far_frames: float = 0.0  # in which the far end spoke
    unheard_frames: float = 0.0  # the same, since the tracker was last sure of an echo


def make_features(block: int) -> tuple[Features, Features]:
    """The arrays for Python, and the state for kernels."""
    features = Features(
        zeros(FEATURES),
        make_bands(block),
        frames=zeros(3, 2 * block),
        spectra=zeros(3, 2, block + 1),
        powers=zeros(4, BANDS),
        far_block=zeros(block),
        envelope=zeros(BANDS),
        leak=zeros(BANDS),
        smoothed=zeros(3, BANDS),
    )
    return features, pack(features)


@step
def extract(
    state: Features, tracker: Tracker, error: Floats, estimate: Floats, far: Floats
) -> None:
    _measure_bands(state, error, estimate, far)
    powers, values, envelope, leak = state.powers, state.values, state.envelope, state.leak
    mic_power, far_power = f32(0), f32(0)
    for b in range(2, BANDS):  # from 100 Hz: DC and hum say nothing about level
        mic_power += powers[0, b] + powers[1, b]
        far_power += powers[2, b]
    state.mic_reference = _follow_peaks(state.mic_reference, mic_power)
    state.far_reference = _follow_peaks(state.far_reference, far_power)
    to_mic, to_far = f32(1 / state.mic_reference), f32(1 / state.far_reference)
    offset = log(f32(state.mic_reference / state.far_reference))
    locked = tracker.peak >= 0
    decay = RINGING if locked else WAITING
    speaking = far_power * to_far > 0.01

    for b in range(BANDS):
        envelope[b] = max(powers[2, b], decay * envelope[b] + f32(1e-20))
    for b in range(BANDS):
        values[b] = log(powers[0, b] * to_mic + DEPTH)
        values[BANDS + b] = log(powers[1, b] * to_mic + DEPTH)
        values[2 * BANDS + b] = log(powers[2, b] * to_far + DEPTH)
        values[3 * BANDS + b] = log(envelope[b] * to_far + DEPTH)
        mic = max(powers[0, b] + powers[1, b] + f32(2) * powers[3, b], f32(0))
        values[4 * BANDS + b] = f32(2) * LOG_SCALE * (log(mic * to_mic + DEPTH) - values[b])
    for b in range(BANDS):
        excess = values[b] - values[3 * BANDS + b] + offset - leak[b]
        leak[b] += f32(speaking) * (LEAK_RISE if excess > 0 else -LEAK_FALL)
        values[5 * BANDS + b] = LOG_SCALE * min(max(excess, f32(-10)), f32(10))
    for i in range(4 * BANDS):
        values[i] = LOG_SCALE * values[i] + f32(2)
    _measure_coherence(state.smoothed, powers, values[6 * BANDS : 7 * BANDS])

    state.far_frames += speaking
    state.unheard_frames = 0 if tracker.sure else state.unheard_frames + speaking
    stream = values[BAND_FEATURES * BANDS :]
    stream[0] = locked
    stream[1] = tracker.sure
    stream[2] = min(tracker.score / 10, 2)
    stream[3] = 2 * min(state.far_frames / PATIENCE_FRAMES, 1)
    stream[4] = 2 * min(state.unheard_frames / PATIENCE_FRAMES, 1)
    stream[5] = LOG_SCALE * log(f32(min(state.mic_reference, 1))) + 1
    stream[6] = LOG_SCALE * log(f32(min(state.far_reference, 1))) + 1
    stream[7] = 0 if locked else stream[4]


@step
def _measure_bands(state: Features, error: Floats, estimate: Floats, far: Floats) -> None:
    bands, spectra, mono = state.bands, state.spectra, state.far_block
    for i in range(len(mono)):
        mono[i] = far[i, 0]
    for channel in range(1, far.shape[1]):
        for i in range(len(mono)):
            mono[i] += far[i, channel]
    for signal, block in enumerate((error, estimate, mono)):
        analyse(bands, state.frames[signal], block, spectra[signal])
        overlap(bands, spectra[signal], spectra[signal], state.powers[signal])
    overlap(bands, spectra[0], spectra[1], state.powers[3])


@step
def _follow_peaks(reference: float, power: float) -> float:
    risen = reference + REFERENCE_RISE * (power - reference)
    return max(risen, reference * REFERENCE_DECAY, LEAST_REFERENCE)


@step
def _measure_coherence(smoothed: Floats, powers: Floats, coherence: Floats) -> None:
    for b in range(BANDS):
        error = smoothed[0, b] + COHERENCE_RATE * (powers[0, b] + f32(1e-17) - smoothed[0, b])
        estimate = smoothed[1, b] + COHERENCE_RATE * (powers[1, b] + f32(1e-17) - smoothed[1, b])
        shared = smoothed[2, b] + COHERENCE_RATE * (powers[3, b] + f32(1e-25) - smoothed[2, b])
        smoothed[0, b], smoothed[1, b], smoothed[2, b] = error, estimate, shared
        coherence[b] = f32(2) * shared / np.sqrt(error * estimate)
