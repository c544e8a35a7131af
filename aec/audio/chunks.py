"""Cutting a stream of chunks anew."""

from collections.abc import Iterable, Iterator

import numpy as np


def recut(chunks: Iterable[np.ndarray], size: int, frames: int) -> Iterator[np.ndarray]:
    """The first `frames` of a stream, padded with silence, in pieces of `size` and a last rest."""
    source = iter(chunks)
    held = next(source)
    for start in range(0, frames, size):
        wanted = min(size, frames - start)
        parts, count = [held], len(held)
        while count < wanted:
            part = next(source, None)
            if part is None:
                part = np.zeros((wanted - count, *held.shape[1:]), held.dtype)
            parts.append(part)
            count += len(part)
        joined = np.concatenate(parts) if len(parts) > 1 else held
        yield joined[:wanted]
        held = joined[wanted:]


class Excerpt:
    """Keeps `frames` from `start` on, of a stream that passes by."""

    def __init__(self, start: int, frames: int) -> None:
        self._start, self._stop = start, start + frames
        self._passed = 0
        self._parts: list[np.ndarray] = []

    def add(self, chunk: np.ndarray) -> None:
        part = chunk[max(0, self._start - self._passed) : max(0, self._stop - self._passed)]
        if len(part) or not self._parts:
            self._parts.append(part.copy())
        self._passed += len(chunk)

    @property
    def is_complete(self) -> bool:
        return self._passed >= self._stop

    @property
    def samples(self) -> np.ndarray:
        return np.concatenate(self._parts)
