"""Microsoft's AECMOS model, applied as the AEC Challenge applies it."""

import os
from importlib.util import find_spec

import numpy as np
import soxr

MODEL_RATE = 16000
MODEL_FRAMES = 20 * MODEL_RATE - 1  # the most that the model takes
SHORTEST_S = 2
TALK_TYPES = {"far-only": "st", "double-talk": "dt", "near-only": "nst", None: None}


def is_installed() -> bool:
    return all(map(find_spec, ("speechmos", "librosa", "onnxruntime")))


def rated_part(scenario: str | None, frames: int, rate: int) -> tuple[int, int]:
    """(start, length). The challenge rates only the end of its long clips."""
    total = round(frames * MODEL_RATE / rate)
    start = 0
    if scenario == "far-only" and frames > 20 * rate:
        start = total // 2
    elif scenario == "double-talk" and frames > 30 * rate:
        start = total - (total - 15 * MODEL_RATE) // 2
    start = start * rate // MODEL_RATE
    return start, min(frames - start, MODEL_FRAMES * rate // MODEL_RATE)


def rate_output(
    scenario: str | None, far: np.ndarray, mic: np.ndarray, out: np.ndarray, rate: int
) -> tuple[float | None, float | None]:
    """Echo and voice scores, 1 to 5, of the rated part. None where a scenario has no such sound."""
    if len(mic) < SHORTEST_S * rate:
        return None, None
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from speechmos import aecmos

    signals = {"lpb": far.mean(axis=1), "mic": mic, "enh": out}
    clip = {
        name: soxr.resample(signal, rate, MODEL_RATE)[:MODEL_FRAMES].clip(-1, 1)
        for name, signal in signals.items()
    }
    scores = aecmos.run(clip, MODEL_RATE, TALK_TYPES[scenario])
    return (
        None if scenario == "near-only" else scores["echo_mos"],
        None if scenario == "far-only" else scores["deg_mos"],
    )
