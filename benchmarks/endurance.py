"""Hours of audio through one stream: do ERLE and memory stay where they were? Linux only."""

import resource
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr

import aec
from aec.simulation.demo import demo_speech
from aec.simulation.scene import Scene, render

RATE = 16000
LOOP_S, TALKER_FROM_S = 20, 12
SCORED = slice(4 * RATE, 11 * RATE)
# Hours, drift in ppm, the first delay in ms, and the settings.
LINEAR = aec.Settings(suppress=False)
RUNS = {
    "8 hours, default": (8, 0, 80, aec.Settings()),
    "8 hours, `mcc-newton` alone": (8, 0, 80, LINEAR),
    "8 hours, `density` alone": (8, 0, 80, aec.Settings(canceller="density", suppress=False)),
    "1 hour at +300 ppm, `mcc-newton` alone": (1, 300, 80, LINEAR),
    "1 hour at -300 ppm, `mcc-newton` alone": (1, -300, 1150, LINEAR),
}


def rows() -> Iterator[dict[str, str]]:
    for name, run in RUNS.items():
        erle_db, megabytes = np.array(list(_loops(*run))).T
        yield {
            "Run": name,
            "ERLE in minutes 2 to 5, dB": f"{erle_db[3:15].mean():.1f}",
            "In the last 4": f"{erle_db[-12:].mean():.1f}",
            "Worst after the first": f"{erle_db[3:].min():.1f}",
            "Memory gained, MB": f"{megabytes[-1] - megabytes[3]:.1f}",
        }


def _loops(
    hours: int, ppm: int, delay_ms: int, settings: aec.Settings
) -> Iterator[tuple[float, float]]:
    """ERLE and memory after each loop of far-end speech and then double talk."""
    far, near = demo_speech(RATE)
    talker = np.pad(near, (TALKER_FROM_S * RATE, 0))
    twice = render(Scene(delay_ms=delay_ms, noise_dbfs=-85), np.tile(far, 2), talker)
    mic = twice.echo[len(far) :] + (twice.voice + twice.noise)[: len(far)]
    clock = soxr.ResampleStream(RATE, RATE * (1 + 1e-6 * ppm), 1, quality="VHQ")
    canceller = aec.EchoCanceller(RATE, preset=settings)
    canceller.play(far)  # a loop ahead, so that the queue never runs dry
    for _ in range(hours * 3600 // LOOP_S):
        canceller.play(far)
        heard = clock.resample_chunk(mic)
        out = canceller.process(heard)
        yield 10 * np.log10(np.mean(heard[SCORED] ** 2) / np.mean(out[SCORED] ** 2)), _megabytes()


def _megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6
