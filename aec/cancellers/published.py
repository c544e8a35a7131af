"""The papers' sample-by-sample filters as cancellers, to set beside the block forms.

Each has one input, so it hears a far end of several channels as their mean. Their cost grows with
the square of the rate: they are for comparison, not for live use.
"""

import numpy as np

from aec import papers
from aec.compiled import Floats

# The papers' constants suit their own signals, so these are set for speech peaking near full scale.
POWER_FLOOR = 1e-5  # -50 dBFS: a far end below this hardly moves the filter
NEWTON_STEP = 0.5  # times 1 / taps
KERNEL_WIDTH = 0.05
AR_ORDER = 16
DENSITY_STEP = 0.2  # 0.5 is on the edge of diverging
DENSITY_WINDOW_S = 0.125  # Table 2's 1,000 samples at 8 kHz


class _Published:
    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        self._filter = self._build(rate, round(rate * tail_ms / 1000))
        self._filter.process([], [])  # compiles it now, not in the first block

    def _build(self, rate: int, taps: int) -> papers.AdaptiveFilter:
        raise NotImplementedError

    def process(self, mic: Floats, far: Floats) -> Floats:
        return self._filter.process(far.mean(axis=1), mic).astype(np.float32)


class PublishedMccNewton(_Published):
    """Eq. 23 with an AR model of the far end and a fixed kernel width."""

    def _build(self, rate: int, taps: int) -> papers.AdaptiveFilter:
        return papers.ArMccNewton(
            taps,
            step=NEWTON_STEP / taps,
            kernel_width=KERNEL_WIDTH,
            order=AR_ORDER,
            regularisation=POWER_FLOOR,
        )


class PublishedDensity(_Published):
    """Eq. 5, normalised: as printed, no one step suits both a quiet and a loud far end."""

    def _build(self, rate: int, taps: int) -> papers.AdaptiveFilter:
        return papers.DensityFilter(
            taps,
            step=DENSITY_STEP,
            window=round(DENSITY_WINDOW_S * rate),
            normalised=True,
            regularisation=taps * POWER_FLOOR,
        )
