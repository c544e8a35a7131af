"""What each part of the linear filters gives: true ERLE in simulated rooms, with parts off."""

from collections.abc import Iterator
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
from msgspec.structs import replace

import aec
from aec.cancellers import registry
from aec.simulation.demo import demo_speech
from aec.simulation.scene import Scene, Take, render

RATE = 16000
SECONDS = 14
TAKES = 8
ROOM = Scene(echo_db=-3, noise_dbfs=-72, voice_dbfs=-27)
TALKER_FROM_S = 4
# The scene, whether a talker joins, and the seconds that are scored.
COLUMNS = {
    "1 to 2 s": (ROOM, False, 1, 2),
    "Settled": (ROOM, False, 8, 14),
    "Double talk": (ROOM, True, TALKER_FROM_S, 14),
    "Clicks": (replace(ROOM, clicks_per_s=30, click_dbfs=-15), False, 6, 14),
    "1 to 3 s after a move": (replace(ROOM, room_changes_s=(8,)), False, 9, 11),
}
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "`mcc-newton`": ("mcc-newton", {}),
    "Correntropy kernel off": ("mcc-newton", {"kernel_width": np.inf}),
    "AR model off": ("mcc-newton", {"ar_share": 0}),
    "AR model at half weight": ("mcc-newton", {"ar_share": 0.5}),
    "`density`": ("density", {}),
    "Transform off": ("density", {"transforms": False}),
    "`nlms`": ("nlms", {}),
}


def true_erle_db(take: Take, out: np.ndarray, part: slice) -> float:
    residual = out - take.voice - take.noise
    return 10 * np.log10(np.mean(take.echo[part] ** 2) / np.mean(residual[part] ** 2))


@cache
def _take(scene: Scene, talker: bool, seed: int) -> Take:
    """The two voices change sides from one take to the next, and start at different words."""
    far, near = (np.roll(voice, -seed * 7 * RATE // 3) for voice in demo_speech(RATE))
    if seed % 2:
        far, near = near, far
    voice = np.pad(near, (TALKER_FROM_S * RATE, 0)) if talker else None
    return render(replace(scene, seed=seed), far[: SECONDS * RATE], voice)


def _mean_erle_db(name: str, scene: Scene, talker: bool, from_s: int, to_s: int) -> float:
    figures = []
    for seed in range(TAKES):
        take = _take(scene, talker, seed)
        out = aec.cancel(take.mic, take.far, RATE, canceller=name, suppress=False)
        figures.append(true_erle_db(take, out, slice(from_s * RATE, to_s * RATE)))
    return float(np.mean(figures))


def rows() -> Iterator[dict[str, str]]:
    for label, (name, changes) in VARIANTS.items():
        variant = type("Variant", (registry.load(name),), changes)
        with patch.object(registry, "load", return_value=variant):
            figures = {title: _mean_erle_db(name, *column) for title, column in COLUMNS.items()}
        yield {"Filter": label} | {title: f"{db:.1f}" for title, db in figures.items()}
