"""Writing to the terminal, with users' text kept as text."""

import json
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


def printable(text: object) -> str:
    """`text` on one line, with control characters and undecodable bytes spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def console(*, stderr: bool = False) -> "Console":
    """A rich console that reads no markup or emoji codes in strings."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def warn(message: object) -> None:
    """One line on standard error."""
    print(f"aec: {printable(message)}", file=sys.stderr, flush=True)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))
