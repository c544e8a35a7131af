"""python -m benchmarks [PART...]: the tables of docs/measurements.md. Use an idle machine."""

from collections.abc import Iterable
from enum import StrEnum
from importlib import import_module
from itertools import chain
from typing import Annotated

import typer


class Part(StrEnum):
    STREAMING = "streaming"
    FILES = "files"
    STARTUP = "startup"
    LIVE = "live"
    FILTERS = "filters"
    ENDURANCE = "endurance"


def print_table(rows: Iterable[dict[str, str]]) -> None:
    """As Markdown, each row as soon as it is measured."""
    first = next(rows := iter(rows))
    print("|", " | ".join(first), "|\n" + "|---" * len(first) + "|")
    for row in chain([first], rows):
        print("|", " | ".join(row.values()), "|", flush=True)


def main(parts: Annotated[list[Part] | None, typer.Argument(help="Default: all.")] = None) -> None:
    for part in parts or Part:
        print(f"\n## {part}\n")
        print_table(import_module(f"benchmarks.{part}").rows())


typer.run(main)
