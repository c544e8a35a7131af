"""The last seconds of far end and microphone, at the stream's rate and at about 4 kHz."""

from dataclasses import dataclass

import numpy as np

from aec.compiled import Floats, f32, pack, step, zeros

LOW_RATE_HZ = 4000  # enough to find a delay: most of speech's energy lies under 2 kHz
LOW_FRAMES = 1 << 16
LOW_PASS_PERIODS = 8
QUIETEST = f32(1e-10)  # smaller samples would lead to denormals
LOUDEST = f32(65536)  # larger ones to overflow
FAR, MIC = 0, 1  # rows of the low-rate ring


@dataclass
class History:
    """Each ring holds its samples twice over, so that any recent stretch is contiguous."""

    far: Floats  # (channels, 2 * frames)
    mic: Floats
    low: Floats  # the far end's channels mixed, and the microphone
    low_pass: Floats
    factor: int
    frames: int = 0  # written so far
    low_frames: int = 0


def make_history(rate: int, block: int, channels: int, seconds: float) -> tuple[History, History]:
    """The arrays for Python, and the state for kernels."""
    frames = int(seconds * rate / block + 1) * block
    factor = round(rate / LOW_RATE_HZ)
    taps = LOW_PASS_PERIODS * factor
    low_pass = np.sinc(0.8 * (np.arange(taps) - (taps - 1) / 2) / factor) * np.kaiser(taps, 4)
    history = History(
        zeros(channels, 2 * frames),
        zeros(2 * frames),
        zeros(2, 2 * LOW_FRAMES),
        (low_pass / low_pass.sum()).astype(np.float32),
        factor,
    )
    return history, pack(history)


def recent(ring: Floats, end: int, count: int) -> Floats:
    """A view of the `count` samples before sample number `end`."""
    frames = ring.shape[-1] // 2
    stop = end % frames + frames
    return ring[..., stop - count : stop]


def channel_weight(channel: int) -> float:
    """A far channel's part in the mono mix. Equal parts would erase channels of opposite phase."""
    return f32(1 / (1 + 0.5 * channel))


def downmix(far: Floats) -> Floats:
    return np.dot(far, np.array([channel_weight(channel) for channel in range(far.shape[1])]))


recent_samples, mix_weight = step(recent), step(channel_weight)


@step
def _tame(samples: Floats) -> None:
    for i in range(len(samples)):
        size = abs(samples[i])
        samples[i] = samples[i] if QUIETEST < size < LOUDEST else f32(0)  # NaN fails the test too


@step
def record(history: History, mic: Floats, far: Floats) -> None:
    """Append a block, first zeroing in place any sample that would poison the filters."""
    _tame(mic)
    _tame(far.reshape(-1))
    frames, count = len(history.mic) // 2, len(mic)
    for start in (history.frames % frames, history.frames % frames + frames):
        mic_slot = history.mic[start : start + count]
        for i in range(count):
            mic_slot[i] = mic[i]
        for channel in range(far.shape[1]):
            far_slot = history.far[channel, start : start + count]
            for i in range(count):
                far_slot[i] = far[i, channel]
    history.frames += count
    _decimate(history)


@step
def _decimate(history: History) -> None:
    low, low_pass, factor = history.low, history.low_pass, history.factor
    first, count = history.low_frames, history.frames // factor - history.low_frames
    span = (count - 1) * factor + len(low_pass)
    end = (first + count) * factor
    for source in range(len(history.far) + 1):
        ring = history.mic if source == 0 else history.far[source - 1]
        samples, row = recent_samples(ring, end, span), low[MIC if source == 0 else FAR]
        for i in range(count):
            slot, offset = np.uint64((first + i) & (LOW_FRAMES - 1)), np.uint64(i * factor)
            total = f32(0)
            for tap in range(len(low_pass)):
                total += low_pass[tap] * samples[offset + np.uint64(tap)]
            if source > 1:
                total = row[slot] + mix_weight(source - 1) * total
            row[slot] = row[slot + np.uint64(LOW_FRAMES)] = total
    history.low_frames += count
