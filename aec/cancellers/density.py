"""The density-transform filter at room scale. See docs/density.md.

Far end and error are each mapped, through their rank among recent samples, to a normal law of the
same scale. The plain far end is filtered; the two transformed signals drive the update.
"""

from collections.abc import Callable
from dataclasses import dataclass

from aec.cancellers import nlms
from aec.cancellers.nlms import Normalised, make_normalised
from aec.cancellers.partitioned import (
    ADAPT_BLOCKS,
    PARTITION_BLOCKS,
    Filter,
    PartitionedCanceller,
    append,
    make_spectra,
    transform,
)
from aec.cancellers.ranking import Ranking, make_ranking, to_normal
from aec.cancellers.surprise import Surprise, assess, make_surprise
from aec.compiled import TINY, Floats, bind, f32, kernel, pack, step, zeros
from aec.vector import copy

MOST_STEP = f32(1.2)
WEIGHT_DECAY = f32(0.004)  # or weights that no sound tests would grow within minutes
NOISE_RATE = f32(0.5)
LEAK_RISE, LEAK_FALL = 1.01, f32(0.9)  # per update: settles near the lowest tenth
SURPRISE_RISE = 3.0  # a changed path must not pass for double talk for long
LEAK_MARGIN = f32(5)
LEAK_DROP, FAR_TOO_HIGH = f32(0.6), f32(10)  # from its start, so that no level is favoured
LEAST_LEAK, MOST_LEAK = f32(1e-9), f32(1e4)


@dataclass
class Transformed:
    normalised: Normalised
    far_ranking: Ranking
    error_ranking: Ranking
    surprise: Surprise
    far: Floats  # g(u) of the samples since the last update
    error: Floats  # N zeros, then g(e)
    noise: Floats  # S: the smoothed power of E
    leak: Floats  # S over the far end's power, while nobody else talks
    row: Floats
    transforms: bool


@step
def _transform(state: Transformed, ranking: Ranking, samples: Floats, result: Floats) -> None:
    if state.transforms:
        to_normal(ranking, samples, result)
    else:
        copy(samples, result)


@step
def _choose_steps(state: Transformed) -> None:
    """A full step in bins whose error is no larger than usual, and less in proportion above."""
    normalised, noise, leak = state.normalised, state.noise, state.leak
    e, power, usual, steps = normalised.error, normalised.power, normalised.usual, normalised.steps
    rise = f32(LEAK_RISE + SURPRISE_RISE * state.surprise.excess)
    for f in range(len(noise)):
        noise[f] += NOISE_RATE * (e[0, f] ** 2 + e[1, f] ** 2 + TINY - noise[f])
    for f in range(len(noise)):
        expected = leak[f] * power[f]
        change = rise if noise[f] > expected else LEAK_FALL
        change = LEAK_DROP if expected > FAR_TOO_HIGH * noise[f] else change
        change = change if power[f] > f32(0.1) * usual[f] else f32(1)
        leak[f] = min(max(leak[f] * change, LEAST_LEAK), MOST_LEAK)
        steps[f] = MOST_STEP * min(LEAK_MARGIN * expected / noise[f], f32(1))


@kernel
def _adapt(state: Transformed, fir: Filter) -> None:
    far, row, size, normalised = state.far, state.row, len(fir.mic_window), state.normalised
    for channel in range(far.shape[1]):
        _transform(
            state, state.far_ranking, fir.spectra.window[channel, 2 * size - len(far) :], row
        )
        for i in range(len(far)):
            far[i, channel] = row[i]
    append(normalised.inputs, far)
    transform(normalised.inputs, fir.plan)
    _transform(state, state.error_ranking, fir.error[size:], state.error[size:])
    nlms.measure(normalised, fir, state.error)
    _choose_steps(state)
    if fir.blocks % PARTITION_BLOCKS == 0:
        assess(state.surprise, fir, normalised.error, normalised.power, state.noise)
    nlms.update(normalised, fir, WEIGHT_DECAY)


class Density(PartitionedCanceller):
    """A subclass may turn `transforms` off to study what the transform gives."""

    transforms = True

    def _bind_adapt(self) -> Callable[[], None]:
        partitions, channels, _, bins = self._weights.shape
        size, hop = self._size, ADAPT_BLOCKS * len(self._mic)
        inputs = make_spectra(partitions * size // hop, channels, size)
        self._leak = zeros(bins) + MOST_LEAK
        state = Transformed(
            make_normalised(inputs, size // hop, partitions, bins),
            make_ranking(hop),
            make_ranking(size),
            make_surprise(channels),
            far=zeros(hop, channels),
            error=zeros(2 * size),
            noise=zeros(bins),
            leak=self._leak,
            row=zeros(hop),
            transforms=self.transforms,
        )
        return bind(_adapt, pack(state), self._filter)

    def load(self, path: Floats | None, far_history: Floats, misfit: float) -> None:
        super().load(path, far_history, misfit)
        if path is None:
            self._leak[...] = MOST_LEAK
