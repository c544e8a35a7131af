"""Works out what to take from the linear stage's output: its residual echo, less the background.

It synthesises what is removed, not what is kept, so a gain of one leaves the signal bit for bit.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aec import fourier
from aec.alignment.delay import Tracker
from aec.compiled import Floats, bind, f32, kernel, pack, step, zeros
from aec.settings import Settings
from aec.suppressor.background import Background, estimate, make_background
from aec.suppressor.bands import BANDS, SINGLE_BINS
from aec.suppressor.features import Features, extract, make_features
from aec.suppressor.network import (
    BACKGROUND_SHARE,
    GAIN,
    OUTPUTS,
    Network,
    infer,
    make_network,
    shipped_weights,
    sigmoid,
)
from aec.suppressor.opening import Opening, caution
from aec.vector import clear, copy, exp, log

FULL_GAIN = f32(0.97)  # the network's sigmoid never quite reaches one
NOISE_PHASES = 8192


@dataclass
class Suppressor:
    features: Features
    network: Network
    background: Background
    opening: Opening
    logits: Floats
    gains: Floats
    shares: Floats  # of each band's power that is background
    fill: Floats  # magnitude per bin of the noise that replaces lost background
    per_bin: Floats  # (2, bins): 1 - gain, and fill
    phases: Floats  # (2, NOISE_PHASES + bins): unit phasors
    spectrum: Floats
    tail: Floats  # the second half of the previous frame
    strength: float
    seed: int = 1


def bind_suppressor(
    tracker: Tracker,
    error: Floats,
    echo: Floats,
    far: Floats,
    removed: Floats,
    settings: Settings,
) -> Callable[[], None]:
    """A call that reads a block from the first arrays, and fills `removed` for the one before."""
    block = len(error)
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, NOISE_PHASES + block + 1)
    state = Suppressor(
        make_features(block, settings)[1],
        make_network(shipped_weights()),
        make_background(block),
        pack(Opening()),
        logits=zeros(OUTPUTS, BANDS),
        gains=zeros(BANDS),
        shares=zeros(BANDS),
        fill=zeros(BANDS),
        per_bin=zeros(2, block + 1),
        phases=np.array([np.cos(angles), np.sin(angles)], np.float32),
        spectrum=zeros(2, block + 1),
        tail=zeros(block),
        strength=f32(settings.suppression_strength),
    )
    return bind(_suppress, pack(state), tracker, error, echo, far, removed)


@kernel
def _suppress(
    state: Suppressor, tracker: Tracker, error: Floats, echo: Floats, far: Floats, removed: Floats
) -> None:
    features, logits, gains, shares = state.features, state.logits, state.gains, state.shares
    if extract(features, tracker, error, echo, far):
        infer(state.network, features.values, logits)
        doubt = caution(state.opening, features.far_reference, tracker.peak >= 0)
        for b in range(BANDS):
            gain = exp(state.strength * log(sigmoid(logits[GAIN, b] - doubt) + f32(1e-9)))
            gains[b] = min(gain / FULL_GAIN, f32(1))
            shares[b] = sigmoid(logits[BACKGROUND_SHARE, b])
        _spread(state)
        _synthesise(state, removed)
    else:
        shares[:] = 1
        copy(state.tail, removed)
        clear(state.tail)
    estimate(state.background, features.powers[0], shares)


@step
def _spread(state: Suppressor) -> None:
    gains, fill, per_bin, edges = state.gains, state.fill, state.per_bin, state.features.bands.edges
    background, power = state.background.power, state.features.powers[0]
    for b in range(BANDS):
        # Never more than the frame held; twice, as frames of unrelated noise add in power.
        lost = min(background[b], f32(4) * power[b]) * (f32(1) - gains[b] ** 2)
        fill[b] = np.sqrt(f32(2) * lost / max(f32(np.int32(edges[b + 1] - edges[b])), f32(1)))
    for b in range(SINGLE_BINS):
        per_bin[0, b], per_bin[1, b] = f32(1) - gains[b], fill[b]
    for b in range(SINGLE_BINS, BANDS):
        for f in range(edges[b], edges[b + 1]):
            per_bin[0, f], per_bin[1, f] = f32(1) - gains[b], fill[b]


@step
def _synthesise(state: Suppressor, removed: Floats) -> None:
    bands, spectrum, per_bin = state.features.bands, state.spectrum, state.per_bin
    state.seed = state.seed * 48271 % 2147483647
    for part in range(2):
        error, noise = (
            state.features.spectra[0, part],
            state.phases[part, state.seed % NOISE_PHASES :],
        )
        for f in range(len(error)):
            spectrum[part, f] = per_bin[0, f] * error[f] + per_bin[1, f] * noise[f]
    spectrum[1, 0] = spectrum[1, -1] = 0
    fourier.inverse(bands.plan, spectrum, bands.samples)
    block, tail = len(removed), state.tail
    samples, window = bands.samples.reshape(2, -1), bands.window.reshape(2, -1)
    scale = f32(block * block)  # undoes the window's, twice
    for i in range(block):
        removed[i] = tail[i] + scale * window[0, i] * samples[0, i]
        tail[i] = scale * window[1, i] * samples[1, i]
