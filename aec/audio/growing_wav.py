"""A float32 WAV file that is whole after every write, at any length.

libsndfile cannot do this: it writes a header's sizes only on closing, so a killed RF64 file reads
as empty, and it lets a plain WAV pass 4 GiB and then reads it short. Here the header keeps room
for 64-bit sizes in a JUNK chunk, and turns into RF64 (EBU Tech 3306) when they are needed.
"""

import struct
from typing import BinaryIO

import numpy as np

RIFF_LIMIT_BYTES = 0xFFFFFFFF
SAMPLE_BYTES = 4
IEEE_FLOAT = 3
HEADER = struct.Struct("<4sI4s 4sIQQQI 4sIHHIIHHH 4sII 4sI")


class GrowingWav:
    """Appends to `file`, an empty unbuffered file that the caller owns."""

    def __init__(self, file: BinaryIO, rate: int, channels: int) -> None:
        self._file = file
        self._rate = rate
        self._channels = channels
        self._frame_bytes = SAMPLE_BYTES * channels
        self.frames = 0
        self._write_at(0, self._header())

    def append(self, samples: np.ndarray) -> None:
        """Add frames. After an `OSError` the file still holds all that it held before."""
        end = HEADER.size + self.frames * self._frame_bytes
        try:
            self._write_at(end, samples.astype("<f4", copy=False).tobytes())
        except OSError:
            self._file.truncate(end)
            raise
        self.frames += len(samples)
        self._write_at(0, self._header())

    def _write_at(self, offset: int, content: bytes) -> None:
        self._file.seek(offset)
        rest = memoryview(content)
        while rest:  # a disk that is filling up takes a part, and only then fails
            rest = rest[self._file.write(rest) :]

    def _header(self) -> bytes:
        frames, frame_bytes = self.frames, self._frame_bytes
        data_bytes = frames * frame_bytes
        riff_bytes = HEADER.size - 8 + data_bytes
        if riff_bytes < RIFF_LIMIT_BYTES:
            kind, sizes = b"RIFF", (b"JUNK", 28, 0, 0, 0, 0)
        else:
            kind, sizes = b"RF64", (b"ds64", 28, riff_bytes, data_bytes, frames, 0)
            riff_bytes = data_bytes = frames = RIFF_LIMIT_BYTES
        layout = (self._channels, self._rate, self._rate * frame_bytes, frame_bytes)
        return HEADER.pack(
            *(kind, riff_bytes, b"WAVE"),
            *sizes,
            *(b"fmt ", 18, IEEE_FLOAT, *layout, 8 * SAMPLE_BYTES, 0),
            *(b"fact", 4, frames),
            *(b"data", data_bytes),
        )
