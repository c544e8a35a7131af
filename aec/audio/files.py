"""Reading and writing audio files, a chunk at a time."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from aec.audio.outputs import StrPath, whole_file
from aec.audio.riff import PatchedFile, header_patches
from aec.errors import AecError

CHUNK_FRAMES = 32768
MIN_FILE_RATE, MAX_FILE_RATE = 4000, 768000  # outside these a header is surely damaged
UNKNOWN_FRAMES = 2**63 - 1  # libsndfile's length for a FLAC that was written to a pipe
MAX_WAV_BYTES = 2**32 - 2**20  # a WAV's sizes have 32 bits; leave room for its header

# Suffix to format and subtype. Float samples cannot clip, so they are used wherever they exist.
OUTPUT_FORMATS = {
    ".wav": ("WAV", "FLOAT"),
    ".w64": ("W64", "FLOAT"),
    ".caf": ("CAF", "FLOAT"),
    ".flac": ("FLAC", "PCM_24"),
    ".ogg": ("OGG", "VORBIS"),
    ".opus": ("OGG", "OPUS"),
    ".mp3": ("MP3", "MPEG_LAYER_III"),
}

log = logging.getLogger(__name__)


class _ForwardReader(soundfile.SoundFile):
    """soundfile seeks after each read, which garbles an MP3 and fails in a piped FLAC."""

    def seekable(self) -> bool:
        return False


class AudioFile:
    """A file that holds audio. It keeps nothing open, and can be read any number of times."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        with self._open() as sound:
            self.rate: int = sound.samplerate
            self.channels: int = sound.channels
            self.frames: int = sound.frames
            length_is_a_guess = sound.frames == UNKNOWN_FRAMES or sound.format == "MP3"
        if not MIN_FILE_RATE <= self.rate <= MAX_FILE_RATE:
            raise AecError(
                f"{path} has an unsupported sample rate, {self.rate} Hz. Resample it to 16000 Hz."
            )
        if length_is_a_guess:
            self.frames = sum(map(len, self._decode()))
        if self.frames == 0:
            raise AecError(f"{path} holds no samples. Record or copy it again.")

    def chunks(self, rate: int | None = None) -> Iterator[np.ndarray]:
        """Finite float32 `(frames, channels)` arrays, resampled to `rate` with no delay."""
        if rate is None or rate == self.rate:
            yield from self._decode()
            return
        resampler = soxr.ResampleStream(self.rate, rate, self.channels)
        for chunk in self._decode():
            if len(resampled := resampler.resample_chunk(chunk)):
                yield resampled
        yield resampler.resample_chunk(np.zeros((0, self.channels), np.float32), last=True)

    def read(self, rate: int | None = None) -> np.ndarray:
        """All of `chunks` as one array."""
        return np.concatenate(list(self.chunks(rate)))

    def _decode(self) -> Iterator[np.ndarray]:
        with self._open() as sound:
            while len(chunk := sound.read(CHUNK_FRAMES, dtype="float32", always_2d=True)):
                chunk[~np.isfinite(chunk)] = 0
                yield chunk

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        path = self.path
        try:
            if path.exists() and not path.is_file():
                raise AecError(f"{path} is a folder, device or pipe. Give an audio file.")
            if path.stat().st_size == 0:
                raise AecError(f"{path} is empty. Record or copy it again.")
            if path.suffix.lower() == ".raw":
                raise AecError(f"{path} has no header. Give raw samples to `aec pipe`.")
            with path.open("rb") as file:
                patches = header_patches(file)
                file.seek(0)
                source: Any = PatchedFile(file, patches) if patches else _native_name(path)
                with _ForwardReader(source) as sound:
                    yield sound
        except OSError as error:
            raise AecError(f"cannot read {path}: {error.strerror}. Check the name.") from None
        except soundfile.LibsndfileError:
            raise AecError(
                f"{path} is damaged or is not audio. "
                "Give a WAV, FLAC, Ogg or MP3 file; ffmpeg converts others."
            ) from None


def read_mono(path: StrPath, rate: int) -> np.ndarray:
    """A whole file at `rate`, its channels averaged."""
    return np.concatenate([chunk.mean(axis=1) for chunk in AudioFile(path).chunks(rate)])


@contextmanager
def audio_writer(
    path: StrPath, rate: int, *, frames: int, channels: int = 1, inputs: Iterable[StrPath] = ()
) -> Iterator[Callable[[np.ndarray], None]]:
    """A function that appends float samples to `path`, in the format that its suffix names.

    The file appears only if the block succeeds, and may not be one of `inputs`. `frames` is the
    length to come: a WAV too long for its 32-bit sizes is written as RF64.
    """
    container, subtype = _output_format(path, frames * channels)
    clipped = 0

    def write(samples: np.ndarray) -> None:
        nonlocal clipped
        if subtype != "FLOAT":
            clipped += int(np.count_nonzero(np.abs(samples) > 1))
            samples = samples.clip(-1, 1)
        # The Vorbis encoder overflows the stack on one long write.
        for start in range(0, len(samples), CHUNK_FRAMES):
            sound.write(samples[start : start + CHUNK_FRAMES])

    with whole_file(path, inputs) as partial:
        try:
            with soundfile.SoundFile(
                _native_name(partial), "w", rate, channels, subtype, format=container
            ) as sound:
                yield write
        except soundfile.LibsndfileError as error:
            raise AecError(
                f"cannot write {path} ({error.error_string.rstrip('.')}). "
                "Choose another format, or free some space."
            ) from None
    if clipped:
        log.warning("%d samples were clipped in %s. A .wav output never clips.", clipped, path)


def _output_format(path: StrPath, samples: int) -> tuple[str, str]:
    suffix = Path(path).suffix.lower()
    if suffix not in OUTPUT_FORMATS:
        raise AecError(f"cannot write {path}: end its name in one of {', '.join(OUTPUT_FORMATS)}.")
    container, subtype = OUTPUT_FORMATS[suffix]
    return ("RF64" if container == "WAV" and 4 * samples > MAX_WAV_BYTES else container), subtype


def _native_name(path: Path) -> str | bytes:
    """The form in which soundfile takes any name, even one that is not valid Unicode."""
    return str(path) if os.name == "nt" else os.fsencode(path)
