"""The suppressor's view of a signal: 20 ms frames, in the same 64 bands at every rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aec import fourier
from aec.compiled import Floats, f32, pack, step, zeros
from aec.vector import slide

# In bins of 50 Hz. Single bins resolve a voice's harmonics; four bands lie above 8 kHz.
_WIDTHS = [1] * 32 + [2] * 12 + [4] * 6 + [6] * 4 + [8] * 2 + [10] * 4 + [40, 60, 80, 140]
BANDS = len(_WIDTHS)
SINGLE_BINS = 32


@dataclass
class Bands:
    plan: fourier.Plan
    window: Floats  # square-root Hann, scaled so that powers do not depend on the rate
    edges: NDArray[np.uint64]  # bands above the Nyquist frequency are empty
    samples: Floats  # scratch
    bins: Floats  # scratch


def band_edges(block: int) -> NDArray[np.uint64]:
    edges = np.cumsum([0, *_WIDTHS])
    edges[-1] = block
    return np.where(edges < block, edges, block + 1).astype(np.uint64)


def make_bands(block: int) -> Bands:
    window = np.sin(np.pi * (np.arange(2 * block) + 0.5) / (2 * block)) / block
    return pack(
        Bands(
            fourier.plan(2 * block),
            window.astype(np.float32),
            band_edges(block),
            zeros(2 * block),
            zeros(block + 1),
        )
    )


@step
def analyse(bands: Bands, frame: Floats, block: Floats, spectrum: Floats) -> None:
    """Move `frame` on by `block`, and transform it."""
    slide(frame, block)
    samples, window = bands.samples, bands.window
    for i in range(len(frame)):
        samples[i] = frame[i] * window[i]
    fourier.forward(bands.plan, samples, spectrum)


@step
def pool(bands: Bands, per_band: Floats) -> None:
    """Sum `bands.bins` over each band."""
    bins, edges = bands.bins, bands.edges
    for band in range(SINGLE_BINS):
        per_band[band] = bins[band]
    for band in range(SINGLE_BINS, BANDS):
        total = f32(0)
        for f in range(edges[band], edges[band + 1]):
            total += bins[f]
        per_band[band] = total


@step
def overlap(bands: Bands, a: Floats, b: Floats, per_band: Floats) -> None:
    """Re(A conj(B)) per band; with a spectrum and itself, its power."""
    bins = bands.bins
    for f in range(len(bins)):
        bins[f] = a[0, f] * b[0, f] + a[1, f] * b[1, f]
    pool(bands, per_band)
