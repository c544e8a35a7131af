"""A third party's cancellers, in plain numpy: one that works, and some that cheat or fail."""

import numpy as np


class Plain:
    """A block NLMS filter, normalised in each frequency bin."""

    def __init__(self, *, rate, block_size, far_channels, tail_ms):
        self._far = np.zeros(16 * block_size)
        self._weights = np.zeros(8 * block_size + 1, complex)

    def process(self, mic, far):
        size = len(self._far)
        self._far = np.append(self._far[len(mic) :], far.mean(axis=1))
        spectrum = np.fft.rfft(self._far)
        error = mic - np.fft.irfft(self._weights * spectrum)[-len(mic) :]
        power = np.convolve(abs(spectrum) ** 2, np.ones(9) / 9, "same") + 0.1
        step = spectrum.conj() * np.fft.rfft(np.pad(error, (size - len(mic), 0))) / power
        self._weights += np.fft.rfft(np.fft.irfft(step)[: size // 2], size)
        return error


class Standalone:
    standalone = True

    def __init__(self, **stream):
        self._blocks = 0


class Mute(Standalone):
    def process(self, mic, far):
        return 0 * mic


class Quiet(Standalone):
    def process(self, mic, far):
        return mic / 10


class Gate(Standalone):
    """Half duplex: silent until the far end has paused for 0.3 s."""

    def process(self, mic, far):
        self._blocks = 30 if far.std() > 1e-3 else self._blocks - 1
        return mic * (self._blocks <= 0)


class Late(Standalone):
    latency = 333
    _held = np.zeros(latency, np.float32)

    def process(self, mic, far):
        out, self._held = np.split(np.append(self._held, mic), [len(mic)])
        return out


class Raises(Standalone):
    def process(self, mic, far):
        self._blocks += 1
        return mic * (1 / max(0, 300 - self._blocks))


class NotANumber(Standalone):
    def process(self, mic, far):
        return mic * np.nan
