"""The signal's path, one block at a time: align, cancel, guard, suppress, mix."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from aec.alignment.aligner import Aligner
from aec.cancellers import registry
from aec.cancellers.protocol import cancel_block
from aec.compiled import Floats, bind, f32, kernel, pack, zeros
from aec.guard import Guard, subtract_safely
from aec.settings import Settings
from aec.suppressor.limiter import Limiter, limit
from aec.suppressor.suppressor import bind_suppressor
from aec.vector import slide

SUPPRESS, BYPASS = 0, 1


@dataclass
class Mixer:
    """Delays microphone and linear output to match the suppressor, and fades between the three."""

    mic: Floats  # delay lines, the oldest block first
    linear: Floats
    wanted: Floats  # share of SUPPRESS and BYPASS
    current: Floats
    limiter: Limiter


@kernel
def _mix(mixer: Mixer, mic: Floats, linear: Floats, removed: Floats, out: Floats) -> None:
    slide(mixer.mic, mic)
    slide(mixer.linear, linear)
    late_mic, late_linear, wanted, current = mixer.mic, mixer.linear, mixer.wanted, mixer.current
    limit(mixer.limiter, late_mic[: len(out)], late_linear, removed)
    suppress, suppress_change = current[SUPPRESS], wanted[SUPPRESS] - current[SUPPRESS]
    bypass, bypass_change = current[BYPASS], wanted[BYPASS] - current[BYPASS]
    for i in range(len(out)):
        faded = f32(np.int32(i)) / f32(len(out))
        clean = late_linear[i] - (suppress + faded * suppress_change) * removed[i]
        raw = bypass + faded * bypass_change
        out[i] = (f32(1) - raw) * clean + raw * late_mic[i]
    current[SUPPRESS], current[BYPASS] = wanted[SUPPRESS], wanted[BYPASS]


class Chain:
    """`run` reads the blocks in `mic` and `far`, and fills `out`, which is `latency` late."""

    def __init__(self, rate: int, settings: Settings, mic: Floats, far: Floats) -> None:
        block, channels = far.shape
        self._mic, self._far, self._settings = mic, far, settings
        make = partial(
            registry.load(settings.canceller),
            rate=rate,
            block_size=block,
            far_channels=channels,
            tail_ms=settings.tail_ms,
        )
        self.aligner = Aligner(rate, settings, mic, far, make)
        self._standalone = getattr(self.aligner.canceller, "standalone", False)
        own_latency = getattr(self.aligner.canceller, "latency", 0) if self._standalone else 0
        self.latency = max(block, own_latency)
        self.linear, self._removed, self.out = zeros(block), zeros(block), zeros(block)
        self.mixer = Mixer(
            zeros(block + self.latency),
            zeros(block + self.latency - own_latency),
            zeros(2),
            zeros(2),
            pack(Limiter()),
        )
        self._guard = bind(
            subtract_safely,
            pack(Guard()),
            self.aligner.tracker,
            self.aligner.health,
            mic,
            self.aligner.estimate,
            self.linear,
        )
        self._mix = bind(_mix, pack(self.mixer), mic, self.linear, self._removed, self.out)
        self._suppress: Callable[[], None] | None = None
        self.select(suppress=settings.suppress, bypass=False)
        self.mixer.current[...] = self.mixer.wanted

    def select(self, *, suppress: bool, bypass: bool) -> None:
        """Fade to this output over the next block."""
        suppress = suppress and not self._standalone
        # Once started it keeps running, so that it is up to date when switched back on.
        if suppress and self._suppress is None:
            aligner = self.aligner
            self._suppress = bind_suppressor(
                aligner.tracker,
                self.linear,
                aligner.estimate,
                aligner.aligned,
                self._removed,
                self._settings,
            )
        self.mixer.wanted[...] = suppress, bypass

    def run(self) -> None:
        aligner = self.aligner
        hopped = aligner.take_block()
        if self._standalone:
            self.linear[...] = cancel_block(aligner.canceller, self._mic, self._far)
        else:
            aligner.cancel()
            self._guard()
            if self._suppress is not None:
                self._suppress()
            if hopped:
                aligner.review()
        self._mix()
