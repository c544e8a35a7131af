"""The stream: cuts any input into blocks for the chain. It knows no files, devices or terminals."""

import numbers
import threading
from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from aec.alignment.history import recent
from aec.alignment.playback import PlaybackQueue
from aec.chain import Chain
from aec.compiled import Floats, unpack, zeros
from aec.errors import AecError
from aec.metrics.monitor import Monitor
from aec.metrics.stats import Stats
from aec.samples import from_float32, to_float32
from aec.settings import Preset, Settings, load_settings

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 8000, 96000
MOST_FAR_CHANNELS = 32
PRIMING_BLOCKS = 300  # of audio already heard that a newly chosen canceller learns from
CATCH_UP_BLOCKS = 16  # of those per block: all at once would make a live stream miss its beat


class EchoCanceller:
    """Removes the far end's echo from a microphone stream.

    One thread calls `process` and `switch`. Any thread may call `play`, `clear_playback` and
    `stats`. Arrays are copied, never kept. Bad input raises `AecError` and changes nothing.

    Args:
        rate: Samples a second, 8000 to 96000.
        canceller: The linear canceller's name; overrides the preset's.
        suppress: Whether to remove the residual echo too; overrides the preset's.
        preset: A built-in preset's name, the path of a TOML file, or `Settings`.
        far_channels: How many loudspeaker channels the far end has.
        chunk_size: The length of the chunks to come. A multiple of `block_size` halves the latency.

    Attributes:
        block_size: Samples in 10 ms, rounded down.
        latency: Samples by which the output trails the input.
    """

    def __init__(
        self,
        rate: int,
        *,
        canceller: str | None = None,
        suppress: bool | None = None,
        preset: Preset | None = None,
        far_channels: int = 1,
        chunk_size: int | None = None,
    ) -> None:
        self.rate = _whole_number("the sample rate", rate, LOWEST_RATE_HZ, HIGHEST_RATE_HZ)
        self.far_channels = _whole_number("far_channels", far_channels, 1, MOST_FAR_CHANNELS)
        self.settings = load_settings(preset, canceller=canceller, suppress=suppress)
        self.block_size = block = self.rate // 100
        self.bypassed = False
        self._whole_blocks = (
            chunk_size is not None
            and _whole_number("chunk_size", chunk_size, 1, 2**31) % block == 0
        )
        self._mic, self._far = zeros(block), zeros(block, self.far_channels)
        self._far_block = self._far[:, 0] if self.far_channels == 1 else self._far
        self._filled = 0
        self._chain = Chain(self.rate, self.settings, self._mic, self._far)
        self._incoming: Chain | None = None
        self._unlearned: deque[tuple[Floats, Floats]] = deque()
        self.latency = self._chain.latency + (0 if self._whole_blocks else block)
        self._monitor = Monitor(self.rate, self.settings, self._chain, self._mic, self._far)
        self._queue = PlaybackQueue(self.rate, self.far_channels)
        self._lock = threading.Lock()

    def process(self, mic: ArrayLike, far: ArrayLike | None = None) -> np.ndarray:
        """Return `mic` without its echo, `latency` samples late, in the same shape and dtype.

        `far` is what was played over the same stretch; leave it out to draw on `play`'s queue.
        """
        if _is_like(mic, self._mic) and _is_like(far, self._far_block) and not self._filled:
            with self._lock:  # the usual call, spared all conversion
                self._mic[...], self._far_block[...] = mic, far
                return self._exchange_block()
        given = np.asarray(mic)
        samples = mono(to_float32(given))
        count = len(samples)
        if self._whole_blocks and count % self.block_size:
            raise AecError(
                f"chunk_size promised whole blocks of {self.block_size} samples, but {count} came. "
                "Pad the last chunk with zeros, or leave chunk_size out."
            )
        played = self._queue.pull(count) if far is None else self._far_frames(far)
        if len(played) != count:
            raise AecError(
                f"the microphone has {count} samples and the far end {len(played)}. "
                "Pass equal lengths, or queue the far end with play()."
            )
        with self._lock:
            out = self._exchange(samples, played)
        return from_float32(out if given.ndim == 1 else out[:, None], given.dtype)

    def play(self, far: ArrayLike) -> None:
        """Queue far end that is about to be played. Past 10 minutes, raises and queues nothing."""
        self._queue.push(self._far_frames(far))

    def clear_playback(self) -> None:
        """Drop what is queued: it will not be played after all."""
        self._queue.clear()

    @property
    def queued(self) -> int:
        """Frames of far end that wait in the queue."""
        return self._queue.frames

    @property
    def stats(self) -> Stats:
        return self._monitor.read()

    def report_dropout(self) -> None:
        """Tell the diagnosis that the devices lost audio."""
        self._monitor.report_dropout()

    def echo_path(self) -> Floats | None:
        """The learned response (taps, far_channels), delay included, if the canceller shows it."""
        with self._lock:
            return self._chain.aligner.echo_path()

    def advance_far(self, skipped: ArrayLike) -> None:
        """Take up to a second of far end with no microphone, between whole blocks.

        For a caller who can read ahead, when drift is about to put the echo before its cause.
        """
        frames = self._far_frames(skipped)
        if self._filled or len(frames) > self.rate:
            raise AecError("advance_far takes at most a second, after a whole number of blocks.")
        with self._lock:
            self._chain.aligner.advance_far(frames)

    def prepare(self, cancellers: Iterable[str]) -> None:
        """Compile these cancellers and the suppressor now, so that `switch` never has to."""
        for name in cancellers:
            settings = load_settings(self.settings, canceller=name, suppress=True)
            Chain(self.rate, settings, self._mic, self._far)

    def switch(
        self,
        *,
        canceller: str | None = None,
        suppress: bool | None = None,
        bypass: bool | None = None,
    ) -> None:
        """Fade to another canceller, or turn the suppressor or a bypass on or off."""
        settings = load_settings(self.settings, canceller=canceller, suppress=suppress)
        with self._lock:
            if settings.canceller != self.settings.canceller:
                self._start_priming(settings)
            self.settings = settings
            self.bypassed = self.bypassed if bypass is None else bypass
            self._monitor.expect_more_echo()  # or it would pass for a talker
            for chain in filter(None, (self._chain, self._incoming)):
                chain.select(suppress=settings.suppress, bypass=self.bypassed)

    def _start_priming(self, settings: Settings) -> None:
        chain = Chain(self.rate, settings, self._mic, self._far)
        if chain.latency != self._chain.latency:
            raise AecError(f"{settings.canceller} has another latency. Start again to use it.")
        aligner, block = self._chain.aligner, self.block_size
        frames = unpack(aligner.history).frames
        count = min(frames, PRIMING_BLOCKS * block)
        mic, far = (
            recent(aligner.rings.mic, frames, count).copy(),
            recent(aligner.rings.far, frames, count).T.copy(),
        )
        self._incoming = chain
        self._unlearned = deque(
            (mic[start : start + block], far[start : start + block])
            for start in range(0, count, block)
        )

    def _far_frames(self, far: ArrayLike) -> Floats:
        frames = to_float32(far)
        if frames.ndim == 1:
            frames = frames[:, None]
        if frames.ndim != 2 or frames.shape[1] != self.far_channels:
            raise AecError(
                f"the far end has shape {np.shape(far)}, not (frames, {self.far_channels}). "
                "Pass it as (frames, channels), and set far_channels to match."
            )
        return frames

    def _exchange_block(self) -> Floats:
        if self._whole_blocks:
            self._run_block()
            return self._chain.out.copy()
        out = self._chain.out.copy()
        self._run_block()
        return out

    def _exchange(self, mic: Floats, far: Floats) -> Floats:
        if len(mic) == self.block_size and not self._filled:
            self._mic[...], self._far[...] = mic, far
            return self._exchange_block()
        out, start, block = np.empty(len(mic), np.float32), 0, self.block_size
        while start < len(mic):
            filled = self._filled
            stop = min(start + block - filled, len(mic))
            if stop - start == block:
                self._mic[...], self._far[...] = mic[start:stop], far[start:stop]
                out[start:stop] = self._exchange_block()
            else:
                part = slice(filled, filled + stop - start)
                self._mic[part], self._far[part] = mic[start:stop], far[start:stop]
                out[start:stop] = self._chain.out[part]
                self._filled = part.stop % block
                if not self._filled:
                    self._run_block()
            start = stop
        return out

    def _run_block(self) -> None:
        try:
            self._chain.run()
            if self._incoming is not None:
                self._catch_up(self._incoming)
        except Exception as error:
            raise AecError(
                f"the canceller {self.settings.canceller} failed: {error!r}. Choose another."
            ) from error
        self._monitor.update()

    def _catch_up(self, chain: Chain) -> None:
        unlearned, newest = self._unlearned, (self._mic.copy(), self._far.copy())
        unlearned.append(newest)
        for _ in range(min(CATCH_UP_BLOCKS, len(unlearned))):
            self._mic[...], self._far[...] = unlearned.popleft()
            chain.run()
        self._mic[...], self._far[...] = newest
        if not unlearned:
            self._hand_over(chain)

    def _hand_over(self, chain: Chain) -> None:
        chain.out += np.linspace(1, 0, self.block_size) * (self._chain.out - chain.out)
        self._chain, self._incoming = chain, None
        self._monitor.watch(chain)


def _is_like(samples: object, block: Floats) -> bool:
    return (
        type(samples) is np.ndarray
        and samples.dtype is block.dtype
        and samples.shape == block.shape
    )


def mono(samples: Floats) -> Floats:
    """A microphone signal given as (frames,) or (frames, 1), as the former."""
    if samples.ndim == 1:
        return samples
    if samples.shape[1:] != (1,):
        raise AecError(f"the microphone has shape {samples.shape}. Pass one channel, as (frames,).")
    return samples.reshape(-1)


def _whole_number(name: str, value: object, least: int, most: int) -> int:
    if not isinstance(value, numbers.Real) or not least <= float(value) <= most or float(value) % 1:
        raise AecError(f"{name} is {value!r}. It must be a whole number from {least} to {most}.")
    return int(float(value))
