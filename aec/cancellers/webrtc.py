"""WebRTC's AEC3, from the pywebrtc-audio package, for comparison."""

from importlib.util import find_spec

import numpy as np

from aec.errors import AecError

# AEC3's own rates, and the samples by which its output trails: 8 ms, plus its band splitting.
NATIVE_LATENCY = {16000: 128, 32000: 260, 48000: 430}
RESAMPLER_DELAY_FRAMES = 16  # each way


class WebRtc:
    """Runs on its own, with its own delay search and suppressor.

    At a rate that AEC3 lacks, the audio is resampled to the next higher one (at most 48 kHz) and
    back. A far end of more than two channels is mixed to one.
    """

    standalone = True

    @staticmethod
    def is_installed() -> bool:
        return find_spec("pywebrtc_audio") is not None

    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        if not self.is_installed():
            raise AecError("webrtc needs pywebrtc-audio. Install it, or the `peers` extra.")
        from pywebrtc_audio import EchoCanceller

        native = min((r for r in NATIVE_LATENCY if r >= rate), default=max(NATIVE_LATENCY))
        native_block = native // 100
        self._channels = 2 if far_channels == 2 else 1
        self._aec3 = EchoCanceller(native, self._channels)
        self.latency = round(NATIVE_LATENCY[native] * block_size / native_block)
        self._resamplers = []
        if native_block != block_size:
            delay = RESAMPLER_DELAY_FRAMES
            inward, outward = (block_size, native_block), (native_block, block_size)
            self._resamplers = [
                _BlockResampler(*sizes, delay / block_size) for sizes in (inward, inward, outward)
            ]
            self.latency += 2 * delay

    def process(self, mic: np.ndarray, far: np.ndarray) -> np.ndarray:
        if far.shape[1] != self._channels:
            far = far.mean(axis=1, keepdims=True)
        if not self._resamplers:
            return self._cancel(mic, far)
        mic_in, far_in, back_out = self._resamplers
        return back_out(self._cancel(mic_in(mic), far_in(far)))

    def _cancel(self, mic: np.ndarray, far: np.ndarray) -> np.ndarray:
        """The binding wants as many microphones as loudspeakers, interleaved."""
        return self._aec3.process(mic.repeat(self._channels), far.ravel())[:: self._channels]


class _BlockResampler:
    """One whole block in, one whole block out, with a fixed delay. soxr's streams give neither."""

    def __init__(self, size_in: int, size_out: int, delay_blocks: float) -> None:
        from scipy.sparse import csr_array

        # Each output sample is a Hann-windowed sinc over the previous block and this one.
        delay = delay_blocks * size_in
        times = size_in * (1 + np.arange(size_out) / size_out) - delay
        distance = times[:, None] - np.arange(2 * size_in)
        window = np.where(abs(distance) < delay, np.cos(np.pi / 2 * distance / delay) ** 2, 0)
        cutoff = min(1, size_out / size_in)
        self._matrix = csr_array(cutoff * np.sinc(cutoff * distance) * window, dtype=np.float32)
        self._previous: np.ndarray | None = None

    def __call__(self, block: np.ndarray) -> np.ndarray:
        both = np.concatenate([0 * block if self._previous is None else self._previous, block])
        self._previous = both[len(block) :]
        return self._matrix @ both
