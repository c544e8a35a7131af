"""A PortAudio stream that is watched: restarted after a stall, given up when it has died."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from aec.audio import portaudio
from aec.audio.devices import WASAPI, Device
from aec.errors import AecError

MAX_LATENCY_MS = 500  # both ways, this nears the longest delay that is searched
MIN_STALL_S = 0.1  # after a longer gap, ALSA's Pulse plug-in keeps a raised delay and spins
SETTLING_CALLBACKS = 20  # a new stream's first callbacks come unevenly
MAX_PAUSE_S = 0.3
DEAD_AFTER_S = 5
FINISHED_AFTER_S = 0.5  # a restart also reports a finish, and a host API may do so late
MAX_CHECK_STEP_S = 0.25
CLOSE_TIMEOUT_S = 2


class Stream:
    """A float32 stream in 10 ms blocks, from `input`, to `output`, or both on one clock.

    `latency_ms` is the buffering asked of each device; None takes the device's safe figure.
    """

    def __init__(
        self,
        rate: int,
        *,
        input: Device | None = None,
        output: Device | None = None,
        input_channels: int = 1,
        latency_ms: float | None = None,
    ) -> None:
        if latency_ms is not None and not 1 <= latency_ms <= MAX_LATENCY_MS:
            raise AecError(f"the latency is {latency_ms} ms. Give 1 to {MAX_LATENCY_MS}.")
        self._devices = {"input": input, "output": output}
        self.names = {role: one.name for role, one in self._devices.items() if one}
        # Some drivers send a mono stream to the left speaker only, so open two where there are.
        self.output_channels = min(2, output.output_channels) if output else 0
        self._input_channels = input_channels
        self._rate = rate
        self._latency = "high" if latency_ms is None else latency_ms / 1000
        self._stream: Any = None
        self._restart: Future[None] | None = None
        self._stall_s = MIN_STALL_S
        self._callbacks = self._callbacks_checked = self._settled_at = 0
        self._called_at = self._checked_at = self._silent_s = 0.0
        self._stalled_for_s = 0.0
        self._glitched = self._finished = self._resuming = False

    def start(self, exchange: Callable[..., object]) -> None:
        """Have PortAudio's thread call `exchange` with the input buffer, the output's, or both."""
        self._exchange = exchange
        sounddevice = portaudio.load()
        try:
            portaudio.call(lambda: self._open(sounddevice))
        except sounddevice.PortAudioError as error:
            self.close()
            raise AecError(
                f"cannot open {self._label} at {self._rate} Hz: {error.args[0]}. "
                "Close what is using it, or try another device or rate."
            ) from None

    def check(self) -> str | None:
        """Call often, from one thread. Names a dropout since the last call; raises if dead."""
        now = time.monotonic()
        # A long step means that this process was held up, which is not the device's fault.
        self._silent_s += min(now - self._checked_at, MAX_CHECK_STEP_S)
        self._checked_at = now
        if self._callbacks != self._callbacks_checked:
            self._callbacks_checked, self._silent_s = self._callbacks, 0
        restart = self._restart
        restarting = restart is not None and not restart.done()
        # PortAudio ends a stream whose device is slow to answer, as well as one that is gone.
        finished = not restarting and self._finished and self._silent_s > FINISHED_AFTER_S
        refused = restart is not None and restart.done() and restart.exception() is not None
        if refused or (finished and not self._settled) or self._silent_s > DEAD_AFTER_S:
            raise AecError(
                f"the audio device ({self._label}) stopped: it was unplugged, or the sound server "
                "died or froze. Restore it and start again."
            )
        if restarting:
            return None
        if self._stalled_for_s or finished:
            self.restart(min(MAX_PAUSE_S, max(self._stalled_for_s, self._silent_s) / 4))
            self._resuming = True
        elif self._resuming and not self._silent_s:  # a device that stays dead is no dropout
            self._resuming = False
            return "stall"
        elif self._glitched:
            self._glitched = False
            return "device"
        return None

    def restart(self, pause_s: float = 0) -> None:
        """Empty the device's buffers and connect afresh. Returns at once.

        A server that was held up catches up in a burst. The pause lets that pass, or it would
        queue before the new stream and keep the delay raised.
        """

        def start_again() -> None:
            self._stream.abort()
            time.sleep(pause_s)
            self._run()

        self._restart = portaudio.submit(start_again)

    def close(self) -> None:
        if self._stream is not None:
            with suppress(AecError):  # a frozen server: leave the stream behind
                portaudio.call(self._stream.close, CLOSE_TIMEOUT_S)

    @property
    def _label(self) -> str:
        return " and ".join(dict.fromkeys(self.names.values()))

    @property
    def _settled(self) -> bool:
        return self._callbacks > self._settled_at

    def _open(self, sounddevice: Any) -> None:
        source, sink = self._devices.values()
        channels: int | tuple[int, int]
        if source and sink:
            kind, channels = sounddevice.Stream, (self._input_channels, self.output_channels)
            device: Any = (source.index, sink.index)
        elif source:
            kind, channels, device = sounddevice.InputStream, self._input_channels, source.index
        elif sink:
            kind, channels, device = sounddevice.OutputStream, self.output_channels, sink.index
        wasapi = any(one and one.host_api == WASAPI for one in (source, sink))
        self._stream = kind(
            samplerate=self._rate,
            blocksize=self._rate // 100,
            device=device,
            channels=channels,
            dtype="float32",
            latency=self._latency,
            extra_settings=sounddevice.WasapiSettings(auto_convert=True) if wasapi else None,
            callback=self._callback,
            finished_callback=self._on_finished,
        )
        latency = self._stream.latency
        buffered_s = max(latency) if source and sink else latency
        self._stall_s = max(MIN_STALL_S, 2 * buffered_s)
        self._run()

    def _run(self) -> None:
        self._settled_at = self._callbacks + SETTLING_CALLBACKS
        self._stalled_for_s = 0.0
        self._glitched = self._finished = False
        self._stream.start()

    def _callback(self, *arguments: Any) -> None:
        *buffers, _frames, _time, status = arguments
        now = time.monotonic()
        if self._settled:
            if now - self._called_at > self._stall_s:
                self._stalled_for_s = now - self._called_at
            if status:
                self._glitched = True
        self._called_at = now
        self._callbacks += 1
        self._finished = False
        self._exchange(*buffers)

    def _on_finished(self) -> None:
        self._finished = True
