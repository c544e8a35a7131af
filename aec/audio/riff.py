"""WAV files whose header understates their length.

A recorder that crashes or writes to a pipe leaves the size of the samples at zero or at an old
value, and past 4 GiB the size wraps. libsndfile believes such a header and stops early.
"""

import io
import struct
from typing import BinaryIO

CHUNK_HEADER = struct.Struct("<4sI")
FIRST_CHUNK_OFFSET = 12
MAX_LEADING_CHUNKS = 64
TRAILING_TAGS = (b"ID3", b"TAG", b"APETAGEX")  # taggers append these outside any chunk


class PatchedFile(io.RawIOBase):
    """Reads a file as if the given bytes stood at the given offsets."""

    def __init__(self, file: BinaryIO, patches: dict[int, bytes]) -> None:
        self._file = file
        self._patches = {
            offset + index: byte
            for offset, patch in patches.items()
            for index, byte in enumerate(patch)
        }

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        start = self._file.tell()
        content = bytearray(self._file.read(len(buffer)))
        for offset, byte in self._patches.items():
            if start <= offset < start + len(content):
                content[offset - start] = byte
        buffer[: len(content)] = content
        return len(content)


def header_patches(file: BinaryIO) -> dict[int, bytes]:
    """What makes libsndfile read an unfinished WAV to its end. Empty for any other file."""
    size = file.seek(0, io.SEEK_END)
    magic = _read_at(file, 0, FIRST_CHUNK_OFFSET)
    if magic[:4] not in (b"RIFF", b"RF64") or magic[8:] != b"WAVE":
        return {}
    chunks = _chunks_up_to_data(file)
    if b"data" not in chunks:
        return {}
    start, declared = chunks[b"data"]
    if b"ds64" in chunks:
        sizes_offset = chunks[b"ds64"][0]
        declared = int.from_bytes(_read_at(file, sizes_offset + 8, 8), "little")
        patches = {sizes_offset: struct.pack("<QQ", size - 8, size - start)}
    else:
        # libsndfile's own mark of an unclosed file, which has no 4 GiB limit.
        patches = {4: struct.pack("<I", 8), start - 4: bytes(4)}
    return patches if _samples_follow(file, start + declared, size) else {}


def _chunks_up_to_data(file: BinaryIO) -> dict[bytes, tuple[int, int]]:
    """Where each chunk's content starts, and its declared size."""
    chunks: dict[bytes, tuple[int, int]] = {}
    offset = FIRST_CHUNK_OFFSET
    for _ in range(MAX_LEADING_CHUNKS):
        header = _read_at(file, offset, CHUNK_HEADER.size)
        if len(header) < CHUNK_HEADER.size or b"data" in chunks:
            break
        name, size = CHUNK_HEADER.unpack(header)
        chunks[name] = (offset + CHUNK_HEADER.size, size)
        offset += CHUNK_HEADER.size + size + size % 2
    return chunks


def _samples_follow(file: BinaryIO, end: int, size: int) -> bool:
    """Whether what comes after the declared end is more audio, and no chunk or tag."""
    if end + CHUNK_HEADER.size >= size:
        return False
    for offset in {end, end + end % 2}:  # not every writer pads an odd chunk
        header = _read_at(file, offset, CHUNK_HEADER.size)
        name, length = CHUNK_HEADER.unpack(header)
        is_text = all(32 <= letter < 127 for letter in name)
        if header.startswith(TRAILING_TAGS) or (is_text and offset + length <= size):
            return False
    return True


def _read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)
