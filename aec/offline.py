"""Cancelling whole signals: lines the two up, drives the stream, and removes its latency."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr
from numpy.typing import ArrayLike

from aec.alignment.history import LOW_RATE_HZ, downmix
from aec.alignment.offset import find_offset
from aec.compiled import Floats, zeros
from aec.engine import MOST_FAR_CHANNELS, EchoCanceller, mono
from aec.errors import AecError
from aec.metrics.diagnosis import SWAPPED
from aec.metrics.stats import Problem
from aec.samples import from_float32, to_float32
from aec.settings import Preset

HEAD_S = 45  # searched for the offset between the two signals
LINED_UP_MS = 100  # the delay that a shifted pair is left with
STEP_BLOCKS = 100
LEAST_DELAY_MS = 20  # a delay that drift has worn down to this is topped up
TOP_UP_PAUSE_S = 20  # until the tracker has surely followed
LASTING_PROBLEMS = ("clipping", "dropouts")  # named if they arose at any time


def cancel(
    mic: ArrayLike,
    far: ArrayLike,
    rate: int,
    *,
    canceller: str | None = None,
    suppress: bool | None = None,
    preset: Preset | None = None,
) -> np.ndarray:
    """Return `mic` without the echo of `far`: same shape and dtype, and lined up with it.

    `far` is (frames,) or (frames, channels) of any length, and may start up to 10 s apart.
    """
    given, played = np.asarray(mic), to_float32(far)
    if played.ndim not in (1, 2) or played[0:1].size > MOST_FAR_CHANNELS:
        raise AecError(f"the far end has shape {played.shape}. Pass it as (frames, channels).")
    played = played[:, None] if played.ndim == 1 else played
    stream = EchoCanceller(
        rate, canceller=canceller, suppress=suppress, preset=preset, far_channels=played.shape[1]
    )
    heard = mono(to_float32(given))
    out, filled = np.empty(len(heard), given.dtype), 0
    for chunk in OfflineRun(stream, [heard], [played]):
        out[filled : filled + len(chunk)] = from_float32(chunk, given.dtype)
        filled += len(chunk)
    return out.reshape(given.shape)


class OfflineRun:
    """Iterate for the cleaned microphone, lined up with it and as long, in constant memory.

    Attributes:
        offset_ms: How much later the far end was made to start, to line it up.
        problems: The diagnosis of the run so far.
    """

    def __init__(
        self,
        canceller: EchoCanceller,
        mic_chunks: Iterable[Floats],
        far_chunks: Iterable[Floats],
        *,
        line_up: bool = True,
    ) -> None:
        self._canceller, self._line_up = canceller, line_up
        self._mic = _Reader(mic_chunks, ())
        self._far = _Reader(far_chunks, (canceller.far_channels,))
        self._lasting: dict[str, Problem] = {}
        self._echo_found = False
        self._next_top_up_s = 0.0
        self.offset_ms = 0.0

    @property
    def problems(self) -> tuple[Problem, ...]:
        found = {problem.code: problem for problem in self._canceller.stats.problems}
        if SWAPPED.code in self._lasting or self._echo_found:
            found.pop("no-echo", None)
        return tuple((found | self._lasting).values())

    def __iter__(self) -> Iterator[Floats]:
        canceller, mic = self._canceller, self._mic
        if self._line_up:
            self._shift_far()
        step, position = STEP_BLOCKS * canceller.block_size, -canceller.latency
        while not mic.ended or position < mic.frames:
            out = canceller.process(*self._read_step(step, position))
            yield out[max(-position, 0) : max(mic.frames - position, 0)]
            position += len(out)
            self._check()

    def _read_step(self, step: int, position: int) -> tuple[Floats, Floats]:
        heard, block = self._mic.read(step), self._canceller.block_size
        if self._mic.ended:  # no more silence than it takes to flush the latency
            heard = heard[: -(position - self._mic.frames) // block * block + block]
        return heard, self._far.read(len(heard))

    def _check(self) -> None:
        canceller, stats = self._canceller, self._canceller.stats
        self._lasting |= {p.code: p for p in stats.problems if p.code in LASTING_PROBLEMS}
        self._echo_found |= stats.converged
        worn_down = stats.delay_ms is not None and stats.delay_ms < LEAST_DELAY_MS
        if (
            self._line_up
            and worn_down
            and stats.drift_ppm < -5
            and stats.seconds > self._next_top_up_s
        ):
            self._next_top_up_s = stats.seconds + TOP_UP_PAUSE_S
            canceller.advance_far(self._far.read(LINED_UP_MS * canceller.rate // 1000))
            self.offset_ms -= LINED_UP_MS

    def _shift_far(self) -> None:
        rate, max_delay_ms = self._canceller.rate, self._canceller.settings.max_delay_ms
        heads = self._mic.peek(HEAD_S * rate), downmix(self._far.peek(HEAD_S * rate))
        mic, far = (soxr.resample(head, rate, LOW_RATE_HZ, "LQ") for head in heads)
        offset = find_offset(mic, far, LOW_RATE_HZ, max_delay_ms)
        if offset is None or 0 <= offset.ms <= max_delay_ms:
            return
        if offset.swapped:
            self._lasting[SWAPPED.code] = SWAPPED
        self.offset_ms = offset.ms - min(LINED_UP_MS, max_delay_ms / 2)
        shift = round(self.offset_ms * rate / 1000)
        if shift > 0:
            self._far.put_back(zeros(shift, self._canceller.far_channels))
        else:
            self._far.read(-shift)


class _Reader:
    """Reads chunks of any lengths in counts of the caller's choosing; silence follows the end."""

    def __init__(self, chunks: Iterable[Floats], frame_shape: tuple[int, ...]) -> None:
        self._chunks, self._frame_shape = iter(chunks), frame_shape
        self._held: list[Floats] = []  # the next chunk last
        self.frames = 0  # read so far, without the silence
        self.ended = False

    def read(self, count: int) -> Floats:
        samples = self._take(count)
        self.frames += len(samples)
        self.ended = len(samples) < count
        if self.ended:
            return np.concatenate([samples, zeros(count - len(samples), *self._frame_shape)])
        return samples

    def peek(self, count: int) -> Floats:
        samples = self._take(count)
        self.put_back(samples)
        return samples

    def put_back(self, samples: Floats) -> None:
        self._held.append(samples)

    def _take(self, count: int) -> Floats:
        parts = [np.empty((0, *self._frame_shape), np.float32)]
        while count:
            chunk = self._held.pop() if self._held else next(self._chunks, None)
            if chunk is None:
                break
            parts.append(chunk[:count].reshape(-1, *self._frame_shape))
            if len(chunk) > count:
                self._held.append(chunk[count:])
            count -= len(parts[-1])
        return np.concatenate(parts)
