"""What the commands that work through files share."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from aec.cli.terminal import console

Mic = Annotated[Path | None, typer.Argument(metavar="MIC", help="What the microphone heard.")]
MicChannel = Annotated[
    int | None,
    typer.Option("--mic-channel", metavar="N", help="The microphone's channel, counted from 1."),
]
FarChannels = Annotated[
    list[int] | None,
    typer.Option("--far-channel", metavar="N", help="A channel of the far end. Repeat for more."),
]
NoLineUp = Annotated[
    bool,
    typer.Option("--no-line-up", help="Do not first shift a far end that starts early or late."),
]


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Shows the share done, 0 to 1, on a terminal's standard error.

    Meanwhile SIGTERM unwinds the stack as Ctrl-C does, so that unfinished outputs are removed.
    """
    from rich.progress import Progress

    terminal = console(stderr=True)
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with Progress(
            console=terminal,
            transient=True,
            redirect_stdout=False,
            disable=not terminal.is_terminal,
        ) as bar:
            task = bar.add_task(label, total=1)
            yield lambda share: bar.update(task, completed=share)
    finally:
        signal.signal(signal.SIGTERM, previous)
