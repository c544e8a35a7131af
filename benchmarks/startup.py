"""How long a user waits before anything happens."""

import os
import pty
from collections.abc import Iterator
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.commands import run_aec

ROUNDS = 5
BRIEF_DEMO = "demo", "--duration=0.01"


def rows() -> Iterator[dict[str, str]]:
    _, keyboard = pty.openpty()  # only with one does the demo prepare every canceller
    with TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache}
        for wait, arguments, rounds in (
            ("`aec --help`", ("--help",), ROUNDS),
            ("`aec demo`, compiling all three cancellers", BRIEF_DEMO, 1),
            ("`aec demo` afterwards, from start to exit", BRIEF_DEMO, ROUNDS),
        ):
            seconds = median(
                run_aec(*arguments, env=env, stdin=keyboard).seconds for _ in range(rounds)
            )
            yield {"Wait": wait, "Seconds": f"{seconds:.2f}"}
