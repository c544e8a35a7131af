"""The two ends of a call, as loopback devices that exist already (BlackHole, VB-Cable)."""

import re
from contextlib import ExitStack
from typing import Self

import numpy as np

from aec.audio.cushion import Cushion
from aec.audio.devices import choose, list_devices
from aec.audio.ring import Ring
from aec.audio.stream import Stream
from aec.errors import AecError
from aec.live.duplex import Duplex
from aec.live.room import device_room

CUSHION_MS = 30


class Cables:
    """Enter it, open a `Duplex` on `room` with `on_audio=send`, then `connect` that.

    Each cable has a clock and a stream of its own. Only the room's stream need keep its delay.
    """

    def __init__(
        self,
        rate: int,
        far_channels: int,
        *,
        input: str | None,
        output: str | None,
        latency_ms: float | None,
        far_from: str,
        send_to: str,
    ) -> None:
        devices = list_devices()
        (source,), (sink,) = choose(devices, input=far_from), choose(devices, output=send_to)
        self.room = device_room(rate, input, output, latency_ms)
        cables = {_cable(source.name), _cable(sink.name)}
        if len(cables) < 2 or cables & set(map(_cable, self.room.names.values())):
            raise AecError(
                "a device is used twice, which would feed back. Give --far-from and --send-to a "
                "cable each, and name the real devices with --input and --output."
            )
        self._rate, self._far_channels = rate, far_channels
        self._far = Stream(
            rate, input=source, input_channels=min(2, source.input_channels), latency_ms=latency_ms
        )
        self._mic = Stream(rate, output=sink, latency_ms=latency_ms)
        self._resources = ExitStack()
        self.instructions = (
            f"In your program, play into the cable of {source.name}, "
            f"and record the cable of {sink.name}."
        )

    def __enter__(self) -> Self:
        self._cleaned = Ring(self._rate, 1)
        self._cushion = Cushion(self._rate, CUSHION_MS)
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def connect(self, duplex: Duplex) -> None:
        def relay(far: np.ndarray) -> None:
            duplex.relay(far if far.shape[1] == self._far_channels else far.mean(axis=1))

        self._resources.callback(self._far.close)
        self._far.start(relay)
        self._resources.callback(self._mic.close)
        self._mic.start(self._cleaned.read_into)

    def send(self, cleaned: np.ndarray) -> None:
        self._cleaned.write(self._cushion.fit(cleaned[:, None], self._cleaned.frames))

    def check(self) -> None:
        self._far.check()
        self._mic.check()


def _cable(device_name: str) -> str:
    """On Windows a cable's ends are two devices: "CABLE Input (...)" and "CABLE Output (...)"."""
    return re.sub(r" (Input|Output)\b.*", "", device_name)
