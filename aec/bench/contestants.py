"""Who takes part in a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aec.bench.runs import BareRun, EngineRun
from aec.cancellers import registry
from aec.cancellers.protocol import Canceller
from aec.settings import Settings, load_settings

UNTOUCHED = "none"
SLOW_SUFFIX = "-paper"  # these run only when named


class Untouched:
    """The microphone as it is, as a baseline."""

    standalone = linear = True

    def __init__(self, **stream: float) -> None:
        pass

    def process(self, mic: np.ndarray, far: np.ndarray) -> np.ndarray:
        return mic


@dataclass(frozen=True)
class Contestant:
    name: str
    settings: Settings
    standalone: bool
    linear: bool  # whether its output is that of a linear filter

    def start(self, rate: int, far_channels: int, *, line_up: bool) -> BareRun | EngineRun:
        """A run with nothing learned."""
        if not self.standalone:
            return EngineRun(self.settings, rate, far_channels, line_up=line_up)
        canceller = _load(self.settings.canceller)(
            rate=rate,
            block_size=rate // 100,
            far_channels=far_channels,
            tail_ms=self.settings.tail_ms,
        )
        return BareRun(canceller, rate)

    def linear_stage(self) -> "Contestant | None":
        """The same without our suppressor, where it has that to leave out."""
        if self.standalone or self.linear:
            return None
        settings = load_settings(self.settings, suppress=False)
        return Contestant(self.name, settings, standalone=False, linear=True)


def choose_contestants(
    cancellers: Sequence[str] = (), presets: Sequence[str] = (), *, suppress: bool | None = None
) -> list[Contestant]:
    """Each canceller with each preset. Several presets alone use their own cancellers."""
    short_names = [Path(preset).stem for preset in presets]
    labels = short_names if len(set(short_names)) == len(set(presets)) else presets
    chosen: dict[str, Contestant] = {}
    for preset, label in zip(presets, labels, strict=True) if presets else [(None, "")]:
        base = load_settings(preset, suppress=suppress)
        for name in cancellers or [*(_everyone() if len(presets) < 2 else []), base.canceller]:
            contestant = _contestant(name, base, label if len(presets) > 1 else "")
            chosen[contestant.name] = contestant
    return list(chosen.values())


def _everyone() -> list[str]:
    return [name for name in registry.available() if not name.endswith(SLOW_SUFFIX)]


def _contestant(name: str, base: Settings, preset_label: str) -> Contestant:
    settings, canceller = load_settings(base, canceller=name), _load(name)
    if getattr(canceller, "standalone", False):
        return Contestant(name, settings, True, linear=getattr(canceller, "linear", False))
    label = f"{name} {preset_label}".strip()
    return Contestant(label, settings, False, linear=not settings.suppress)


def _load(name: str) -> type[Canceller]:
    return Untouched if name == UNTOUCHED else registry.load(name)
