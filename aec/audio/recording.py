"""The recording format: a folder of far.wav, mic.wav, out.wav and recording.json."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from aec.audio.growing_wav import GrowingWav
from aec.audio.notes import Notes, encode_notes, read_notes
from aec.errors import AecError

NOTES, FAR, MIC, OUT = "recording.json", "far.wav", "mic.wav", "out.wav"
CHUNK_FRAMES = 1 << 16


class RecordingWriter:
    """Starts a recording in `folder`, private to the user. It never replaces a file."""

    def __init__(self, folder: Path, notes: Notes) -> None:
        self.folder = folder
        self.notes = notes
        self._files = ExitStack()
        self._undo = ExitStack()
        try:
            if not folder.is_dir():
                folder.mkdir(mode=0o700, parents=True)
                self._undo.callback(folder.rmdir)
            with self._create(NOTES) as file:
                file.write(encode_notes(self.notes))
            self._tracks = [
                GrowingWav(self._files.enter_context(self._create(name)), notes.rate, channels)
                for name, channels in ((FAR, notes.far_channels), (MIC, 1), (OUT, 1))
            ]
        except OSError as error:
            self.discard()
            cause = error.strerror
            if isinstance(error, FileExistsError):
                cause = f"{error.filename} exists, and a recording never overwrites"
            raise AecError(f"cannot record in {folder}: {cause}. Name another folder.") from None

    @property
    def frames(self) -> int:
        """How much of the cleaned signal has been written."""
        return self._tracks[-1].frames

    def append(self, far: np.ndarray, mic: np.ndarray, out: np.ndarray) -> None:
        """Inputs go first, so that a crash leaves no output that cannot be replayed."""
        for track, samples in zip(self._tracks, (far, mic, out), strict=True):
            track.append(samples)

    def save_notes(self) -> None:
        """Replace recording.json in one step. Call it before appending the audio it describes."""
        draft = self.folder / f".{NOTES}.{os.getpid()}"
        try:
            with open(draft, "xb", opener=_open_private) as file:
                file.write(encode_notes(self.notes))
            draft.replace(self.folder / NOTES)
        finally:
            draft.unlink(missing_ok=True)

    def close(self) -> None:
        self._files.close()

    def discard(self) -> None:
        """Close, and remove what this writer created."""
        self.close()
        with suppress(OSError):
            self._undo.close()

    def _create(self, name: str) -> BinaryIO:
        file = open(self.folder / name, "xb", buffering=0, opener=_open_private)  # noqa: SIM115
        self._undo.callback((self.folder / name).unlink)
        return file


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def is_recording(path: Path) -> bool:
    return (path / NOTES).is_file()


class Recording:
    """A recording on disk, finished or not."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.far_path, self.mic_path, self.out_path = folder / FAR, folder / MIC, folder / OUT
        self.notes = read_notes(folder / NOTES)
        self.rate = self.notes.rate
        # After a crash, one track may be a little ahead of the other.
        self.frames = min(
            self._count_frames(self.far_path, self.notes.far_channels),
            self._count_frames(self.mic_path, 1),
        )

    def mic_chunks(self) -> Iterator[np.ndarray]:
        """The microphone, as float32 arrays of shape (frames,)."""
        return (chunk[:, 0] for chunk in self._chunks(self.mic_path))

    def far_chunks(self) -> Iterator[np.ndarray]:
        """The far end as played, as float32 arrays of shape (frames, channels)."""
        return self._chunks(self.far_path)

    def _chunks(self, path: Path) -> Iterator[np.ndarray]:
        with path.open("rb") as file:
            yield from soundfile.blocks(
                file, CHUNK_FRAMES, frames=self.frames, dtype="float32", always_2d=True
            )

    def _count_frames(self, path: Path, channels: int) -> int:
        remedy = "Restore the recording's own file."
        try:
            with path.open("rb") as file:
                found = soundfile.info(file)
        except OSError as error:
            raise AecError(f"cannot read {path}: {error.strerror}. {remedy}") from None
        except soundfile.LibsndfileError:
            raise AecError(f"{path} is not audio. {remedy}") from None
        if (found.samplerate, found.channels) != (self.rate, channels):
            raise AecError(f"{path} has another rate or channel count than {NOTES} says. {remedy}")
        return found.frames
