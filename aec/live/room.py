"""Where a `Duplex` plays and listens."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from aec.audio.devices import choose, list_devices
from aec.audio.stream import Stream


class Room(Protocol):
    """A loudspeaker and a microphone on one clock. `Stream` is the real one."""

    names: dict[str, str]
    output_channels: int

    def start(self, exchange: Callable[[np.ndarray, np.ndarray], None]) -> None:
        """Call `exchange(mic, speaker)` every 10 ms. It fills `speaker`."""

    def check(self) -> str | None:
        """Name a dropout since the last call, or raise `AecError` if the devices have died."""

    def close(self) -> None: ...


def device_room(
    rate: int, input: str | None, output: str | None, latency_ms: float | None
) -> Stream:
    """One full-duplex stream on the devices with these names."""
    microphone, speaker = choose(list_devices(), input=input, output=output)
    return Stream(rate, input=microphone, output=speaker, latency_ms=latency_ms)
