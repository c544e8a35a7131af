"""The loop that `aec live`, `aec demo` and `aec call` share: meter, keys, signals and summary."""

import gc
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
import typer

from aec.cancellers.registry import builtin_names
from aec.cli.display import display, without_native_stderr
from aec.cli.keys import Keys, has_keyboard
from aec.cli.live_summary import print_summary
from aec.cli.meter import Reading
from aec.cli.terminal import warn
from aec.live.duplex import Duplex

REFRESH_S = 0.125
CPU_WINDOW_READINGS = 16
PLAY_AHEAD_S = 10
SWITCH_INTERVAL_S = 0.0005  # Python's 5 ms would let the meter hold up the callback that long
STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


class Session:
    """Within its block a signal to stop ends `run` in good order, and interrupts no clean-up."""

    def __init__(self, title: str, *, json: bool) -> None:
        self._title = title
        self._json = json
        self._stopping = False
        self._handlers = ExitStack()
        self._cpu_times: deque[tuple[float, float]] = deque(maxlen=CPU_WINDOW_READINGS)

    def __enter__(self) -> Self:
        for number in (getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)):
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                self._handlers.callback(signal.signal, number, signal.signal(number, self._stop))
        return self

    def __exit__(self, *_: object) -> None:
        self._handlers.close()

    def run(
        self,
        duplex: Duplex,
        *,
        tend: Callable[[], object],
        on_open: Callable[[], object] = lambda: None,
        caption: Callable[[], str] = lambda: "",
    ) -> None:
        """Open `duplex` and show it until it ends. `tend` is called several times a second."""
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        gc.freeze()  # a full collection of numba's objects would outlast the device's buffer
        started = _clocks()
        try:
            with without_native_stderr(), duplex:
                if duplex.recording:
                    warn(f"recording in {duplex.recording}")
                on_open()
                self._watch(duplex, tend, caption)
        finally:
            if duplex.frames:
                print_summary(duplex, _cpu_share(started, _clocks()), json=self._json)
        if duplex.recording_failure:
            raise typer.Exit(1)

    def _watch(
        self, duplex: Duplex, tend: Callable[[], object], caption: Callable[[], str]
    ) -> None:
        self._cpu_times.append(_clocks())
        with Keys() as keys, display(self._title) as show:
            ended = False
            while not ended and not self._stopping:
                for key in keys.pressed():
                    self._press(key.lower(), duplex)
                ended = duplex.wait(REFRESH_S)
                tend()
                self._cpu_times.append(_clocks())
                show(
                    Reading(
                        duplex.stats,
                        duplex.canceller_name,
                        duplex.suppressing,
                        duplex.bypassed,
                        _cpu_share(self._cpu_times[0], self._cpu_times[-1]),
                        duplex.dropouts,
                        caption(),
                    )
                )

    def _press(self, key: str, duplex: Duplex) -> None:
        if key == "c":
            names = duplex.switchable
            duplex.switch(canceller=names[(names.index(duplex.canceller_name) + 1) % len(names)])
        elif key == "s":
            duplex.switch(suppress=not duplex.suppressing)
        elif key == "b":
            duplex.switch(bypass=not duplex.bypassed)
        elif key == "q":
            self._stop()

    def _stop(self, *_: object) -> None:
        self._stopping = True


def duplex_options(canceller: str | None, preset: str | None, no_suppress: bool) -> dict[str, Any]:
    """The keywords of `Duplex` that every command sets alike."""
    return {
        "canceller": canceller,
        "preset": preset,
        "suppress": False if no_suppress else None,
        "switchable": builtin_names if has_keyboard() else (),
    }


def discard(cleaned: np.ndarray) -> None:
    """For `on_audio`, where only the meter and the recording want the result."""


def keep_playing(duplex: Duplex, chunks: Iterator[np.ndarray]) -> Callable[[], None]:
    """Queue the first seconds of endless `chunks`, and return a function that queues more."""

    def tend() -> None:
        while duplex.queued < PLAY_AHEAD_S * duplex.rate:
            duplex.play(next(chunks))

    tend()
    return tend


def _clocks() -> tuple[float, float]:
    return time.process_time(), time.perf_counter()


def _cpu_share(before: tuple[float, float], after: tuple[float, float]) -> float:
    """Of one core, by the whole process."""
    return (after[0] - before[0]) / (after[1] - before[1])
