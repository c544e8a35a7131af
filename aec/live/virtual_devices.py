"""`aec_speaker` and `aec_mic`: the two ends of a call, as devices on a Pulse server."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, Self

import numpy as np

from aec.audio.devices import choose, list_devices, match_name
from aec.audio.stream import Stream
from aec.errors import AecError
from aec.live import pulse, pulse_modules
from aec.live.duplex import Duplex
from aec.live.pipe_source import SAMPLE_BYTES, PipeSource
from aec.live.pulse import KINDS, Kind, pactl
from aec.live.pulse_modules import MIC, OURS, SPEAKER

# PulseAudio empties the pipe as it fills. PipeWire reads it on its own clock, and needs a margin.
PIPEWIRE_CUSHION_MS = 30
SETTLE_S = 0.2  # one change on the server raises a burst of events


class VirtualDevices:
    """Enter it, open a `Duplex` on `room` with `on_audio=send`, then `connect` that."""

    def __init__(
        self,
        rate: int,
        far_channels: int,
        *,
        input: str | None,
        output: str | None,
        latency_ms: float | None,
        set_default: bool,
    ) -> None:
        self._rate, self._far_channels, self._latency_ms = rate, far_channels, latency_ms
        self._wanted: dict[Kind, str | None] = {"sink": output, "source": input}
        self._set_default = set_default
        self._resources = ExitStack()
        self._changed = threading.Event()
        self._closing = False
        self._failure: AecError | None = None
        self.instructions = f"In your program, choose {SPEAKER} and {MIC}."
        info = pulse.server_info()
        self._resources.enter_context(pulse_modules.claim(info["Cookie"]))
        pulse_modules.unload()
        self._real = {kind: self._choose_real(kind) for kind in KINDS}
        self.room = self._room()
        pipewire = "PipeWire" in info["Server Name"]
        self._mic = PipeSource(rate, PIPEWIRE_CUSHION_MS if pipewire else 0)

    def __enter__(self) -> Self:
        with self._resources:
            self._resources.callback(self._mic.close)
            self._resources.callback(self._remove_if_possible)
            pulse_modules.load_speaker(self._rate, self._far_channels)
            if self._set_default:
                pactl("set-default-sink", SPEAKER)
            kept = self._resources.pop_all()
        self._resources = kept
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self._changed.set()
        self._resources.close()

    def connect(self, duplex: Duplex) -> None:
        """Start passing audio. `aec_mic` appears last, as the sign that all is ready."""
        far = self._run_tool(
            "parec",
            f"--device={SPEAKER}.monitor",
            "--client-name=aec",
            "--latency-msec=10",
            *(f"--{item}" for item in pulse.sample_spec(self._rate, self._far_channels)),
        )
        _in_background(lambda: self._relay(far, duplex))
        events = self._run_tool("pactl", "subscribe")
        _in_background(lambda: self._listen(events))
        with self._mic.offered() as path:
            pulse_modules.load_mic(self._rate, path)
        if self._set_default:
            pactl("set-default-source", MIC)
        _in_background(self._guard)

    def send(self, cleaned: np.ndarray) -> None:
        self._mic.write(cleaned)

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def _choose_real(self, kind: Kind) -> str:
        names = [name for name in pulse.devices(kind).values() if name not in OURS]
        wanted = self._wanted[kind] or pulse.defaults()[kind]
        found = [names[place] for place in match_name(wanted, names)]
        found = [name for name in found if not name.endswith(".monitor")] or found
        if len(found) != 1:
            option = "--output" if kind == "sink" else "--input"
            raise AecError(
                f"'{wanted}' matches {len(found)} of the sound server's {kind}s. "
                f"Give {option} one of: {', '.join(found or names) or 'none, so connect one'}."
            )
        return found[0]

    def _room(self) -> Stream:
        """One duplex stream keeps a constant delay, where two crossed ones would slip."""
        os.environ.update(PULSE_SINK=self._real["sink"], PULSE_SOURCE=self._real["source"])
        plugin = [device for device in list_devices() if device.name == "pulse"]
        if not plugin:
            raise AecError(
                "ALSA has no `pulse` device. Install it: `sudo apt install libasound2-plugins`."
            )
        microphone, speaker = choose(plugin, input="pulse", output="pulse")
        room = Stream(self._rate, input=microphone, output=speaker, latency_ms=self._latency_ms)
        room.names = {"input": self._real["source"], "output": self._real["sink"]}
        return room

    def _run_tool(self, *command: str) -> IO[bytes]:
        output = self._resources.enter_context(pulse.output_of(*command)).stdout
        assert output is not None
        return output

    def _relay(self, far: IO[bytes], duplex: Duplex) -> None:
        size = duplex.block_size * self._far_channels * SAMPLE_BYTES
        with far:
            while len(raw := far.read(size)) == size:
                duplex.relay(np.frombuffer(raw, "<f4").reshape(-1, self._far_channels))
        self._fail(f"{SPEAKER} is gone: it was removed, or the sound server died.")

    def _listen(self, events: IO[bytes]) -> None:
        with events:
            for event in events:
                if b"client" not in event:  # our own queries are clients that come and go
                    self._changed.set()

    def _guard(self) -> None:
        """The server moves streams when a default changes or a device goes. On our own devices
        ours would feed back, so it is reconnected to the real ones.
        """
        while not self._closing:
            with suppress(AecError):  # the stream itself reports a dead server
                names = {*pulse.devices("sink").values(), *pulse.devices("source").values()}
                for name in {MIC, *self._real.values()} - names:
                    self._fail(f"the audio device {name} is gone.")
                strayed = any(pulse.own_devices(kind) & OURS for kind in KINDS)
                if strayed and not self._closing and not self._failure:
                    self.room.restart()
            self._changed.wait()
            time.sleep(SETTLE_S)
            self._changed.clear()

    def _fail(self, cause: str) -> None:
        self._failure = self._failure or AecError(f"{cause} Restore it and start again.")

    def _remove_if_possible(self) -> None:
        with suppress(AecError):  # a dead server took them along; a frozen one waits for next time
            pulse_modules.unload()


def _in_background(job: Callable[[], None]) -> None:
    threading.Thread(target=job, name="aec-pulse", daemon=True).start()
