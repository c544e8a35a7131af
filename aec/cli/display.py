"""Putting the meter's readings on standard error."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr

from rich.live import Live

from aec.cli.keys import has_keyboard
from aec.cli.meter import Meter, Reading, plain_line
from aec.cli.terminal import console, warn


@contextmanager
def display(title: str) -> Iterator[Callable[[Reading], None]]:
    """Yields a function that shows a reading: as a panel on a terminal, else as plain lines."""
    terminal = console(stderr=True)
    if not sys.stderr.isatty() or terminal.is_dumb_terminal or terminal.options.ascii_only:
        yield _plain_display()
        return
    meter = Meter(title, keys=has_keyboard())
    with Live(console=terminal, auto_refresh=False, redirect_stdout=False) as live:
        yield lambda reading: live.update(meter.panel(reading, terminal.width), refresh=True)


def _plain_display() -> Callable[[Reading], None]:
    """A line a second, and each problem when it arises."""
    shown_second = 0
    shown_problems: set[str] = set()

    def show(reading: Reading) -> None:
        nonlocal shown_second, shown_problems
        if int(reading.stats.seconds) > shown_second:
            shown_second = int(reading.stats.seconds)
            print(plain_line(reading), file=sys.stderr, flush=True)
        for problem in reading.stats.problems:
            if problem.code not in shown_problems:
                warn(problem)
        shown_problems = {problem.code for problem in reading.stats.problems}

    return show


@contextmanager
def without_native_stderr() -> Iterator[None]:
    """ALSA and PortAudio would print through the meter. We report what matters ourselves."""
    if sys.platform != "linux":
        yield
        return
    sys.stderr.flush()
    with (
        os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace") as ours,
        open(os.devnull, "wb") as nowhere,  # noqa: PTH123
        redirect_stderr(ours),
    ):
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(ours.fileno(), 2)
