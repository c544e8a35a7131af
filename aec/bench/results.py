"""What a comparison finds. A figure that could not be measured is None."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Figures:
    """Of one canceller on one clip, or averaged over clips. docs/compare.md defines each."""

    erle_db: float | None = None
    linear_erle_db: float | None = None
    true_erle_db: float | None = None
    true_linear_erle_db: float | None = None
    converge_s: float | None = None  # infinite if it never did
    voice_loss_db: float | None = None
    latency_ms: float | None = None
    cpu_percent: float | None = None
    echo_mos: float | None = None
    voice_mos: float | None = None


@dataclass(frozen=True)
class Exhibit:
    """One signal, for the report."""

    spectrogram_png: bytes
    mp3: bytes
    erle_curve: np.ndarray | None = None  # rows of (seconds, dB); NaN where not measured
    linear_erle_curve: np.ndarray | None = None
    echo_path: np.ndarray | None = None  # rows of (ms, dB)


@dataclass(frozen=True)
class Failure:
    clip: str
    message: str
    canceller: str | None = None  # None if the clip itself is at fault

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.clip, self.canceller, self.message)))


@dataclass
class ClipResult:
    name: str
    scenario: str | None
    rate: int
    seconds: float
    far_only_s: float
    voice: str  # which voice the loss was measured on: "near", "mic" or "probe"
    excerpt_s: tuple[float, float]
    problems: set[str] = field(default_factory=set)  # faults of the pair itself, in words
    figures: dict[str, Figures] = field(default_factory=dict)
    inputs: dict[str, Exhibit] = field(default_factory=dict)
    outputs: dict[str, Exhibit] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    cancellers: list[str]
    clips: list[ClipResult]
    failures: list[Failure]
