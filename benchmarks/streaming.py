"""`EchoCanceller.process` in every form, in turns with AEC3 so that machine noise hits both."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import aec
from aec.samples import from_float32
from benchmarks.material import SECONDS, aec3_seconds, call_seconds, chunks, conversation

ROUNDS = 5


@dataclass(frozen=True)
class Case:
    rate: int = 16000
    canceller: str = "mcc-newton"
    suppress: bool = True
    turns: bool = False
    channels: int = 1
    chunk: int | None = None  # 10 ms
    dtype: str = "float32"
    queued: bool = False
    scale: float = 1


CASES = {
    "16 kHz": Case(),
    "16 kHz, taking turns": Case(turns=True),
    "48 kHz": Case(48000),
    "48 kHz, taking turns": Case(48000, turns=True),
    "8 kHz": Case(8000),
    "22.05 kHz": Case(22050),
    "44.1 kHz": Case(44100),
    "96 kHz": Case(96000),
    "`mcc-newton` alone": Case(suppress=False),
    "`density` alone": Case(canceller="density", suppress=False),
    "`nlms` alone": Case(canceller="nlms", suppress=False),
    "int16": Case(dtype="int16"),
    "float64": Case(dtype="float64"),
    "Chunks of 137 samples": Case(chunk=137),
    "Chunks of 1,024 samples": Case(chunk=1024),
    "Queued with `play`": Case(queued=True),
    "Stereo": Case(channels=2),
    "Stereo, 48 kHz": Case(48000, channels=2),
    "60 dB down": Case(scale=1e-3),
    "400 dB down": Case(scale=1e-20),
}


def seconds(case: Case) -> np.ndarray:
    pair = conversation(case.rate, channels=case.channels, turns=case.turns)
    mic, far = (from_float32(signal * np.float32(case.scale), case.dtype) for signal in pair)
    calls: list[tuple] = list(chunks((mic, far), case.chunk or case.rate // 100))
    canceller = aec.EchoCanceller(
        case.rate, canceller=case.canceller, suppress=case.suppress, far_channels=case.channels
    )
    if case.queued:
        canceller.play(far)
        calls = [call[:1] for call in calls]
    return call_seconds(canceller.process, calls)


def rows() -> Iterator[dict[str, str]]:
    for name, case in CASES.items():
        rounds = [
            (seconds(case), aec3_seconds(case.rate, turns=case.turns, scale=case.scale))
            for _ in range(ROUNDS)
        ]
        ours, theirs = np.median([[times.sum() for times in both] for both in rounds], axis=0)
        slowest = np.median([np.quantile(times, 0.999) for times, _ in rounds])
        yield {
            "Case": name,
            "µs per 10 ms": f"{1e4 * ours / SECONDS:.0f}",
            "AEC3": f"{1e4 * theirs / SECONDS:.0f}",
            "Times as fast": f"{theirs / ours:.2f}",
            "Slowest call in 1,000, µs": f"{1e6 * slowest:.0f}",
        }
