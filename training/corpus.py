"""The recordings that training scenes are mixed from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aec.audio.files import AudioFile, read_mono
from aec.audio.outputs import whole_file
from aec.errors import AecError
from aec.simulation.signals import active_dbfs, decibels, frame_power

SUFFIXES = {".flac", ".mp3", ".ogg", ".opus", ".wav"}
# A noise is steady if its loud moments stand less than this over its quiet ones.
STEADY_SPREAD_DB = 19


@dataclass(frozen=True)
class Clip:
    """Mono audio with an active level of 0 dBFS, as float16 to halve the memory."""

    samples: np.ndarray
    rate: int


@dataclass(frozen=True)
class Corpus:
    speech: list[Clip]  # one talker to a clip
    full_band_speech: list[Clip]
    synthetic_speech: list[Clip]
    steady_noise: list[Clip]
    transient_noise: list[Clip]
    music: list[Clip]
    rooms: list[Clip]


def load_corpus(data: Path, voices: Path, cache: Path | None = None) -> Corpus:
    """Read `data`/{speech,speech48,noise,music,rooms}, and the synthetic `voices`.

    With a `cache` folder each file is decoded once, and processes share the memory.
    """
    noises = [(clip, _is_steady(clip)) for clip in _load_folder(data / "noise", cache)]
    if len({steady for _, steady in noises}) < 2:
        raise AecError(f"{data / 'noise'} needs both steady and transient noises. Add some.")
    return Corpus(
        speech=_load_folder(data / "speech", cache),
        full_band_speech=_load_folder(data / "speech48", cache),
        synthetic_speech=_load_folder(voices, cache),
        steady_noise=[clip for clip, steady in noises if steady],
        transient_noise=[clip for clip, steady in noises if not steady],
        music=_load_folder(data / "music", cache),
        rooms=_load_folder(data / "rooms", cache),
    )


def _load_folder(folder: Path, cache: Path | None) -> list[Clip]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise AecError(f"{folder} holds no audio files. Add some, or name another folder.")
    return [_load_clip(path, cache) for path in paths]


def _load_clip(path: Path, cache: Path | None) -> Clip:
    rate = AudioFile(path).rate
    if cache is None:
        return Clip(_decode(path, rate), rate)
    stored = cache / f"{hashlib.sha256(path.read_bytes()).hexdigest()}.npy"
    if not stored.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with whole_file(stored) as partial, partial.open("wb") as file:
            np.save(file, _decode(path, rate))
    return Clip(np.load(stored, mmap_mode="r"), rate)


def _decode(path: Path, rate: int) -> np.ndarray:
    samples = read_mono(path, rate)
    return (samples / 10 ** (active_dbfs(samples, rate) / 20)).astype(np.float16)


def _is_steady(clip: Clip) -> bool:
    quiet_db, loud_db = np.quantile(decibels(frame_power(clip.samples, clip.rate)), [0.2, 0.95])
    return loud_db - quiet_db < STEADY_SPREAD_DB
