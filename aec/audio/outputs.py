"""Output files that appear whole or not at all, and never in place of an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from aec.errors import AecError

StrPath = str | os.PathLike[str]


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse a path that cannot be written, or that leads to one of `inputs` by any link."""
    target = Path(path)
    if not target.exists():
        if not target.parent.is_dir():
            raise AecError(f"cannot write {path}: no such folder. Create {target.parent} first.")
    elif not target.is_file():
        raise AecError(f"cannot write {path}: it is a folder, device or pipe. Name a file.")
    elif any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise AecError(f"{path} is an input and would be overwritten. Choose another output.")


@contextmanager
def whole_file(path: StrPath, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """A temporary file beside `path`, which takes its place only if the block succeeds."""
    check_output(path, inputs)
    target = Path(path).resolve()
    partial = target.with_name(f".aec-{secrets.token_hex(6)}.part")
    try:
        # A file that was private stays private when it is replaced.
        partial.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666, exist_ok=False)
    except OSError as error:
        raise AecError(f"cannot write {path}: {error.strerror}. Choose another output.") from None
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def whole_text_file(path: StrPath) -> Iterator[TextIO]:
    """`whole_file`, open for UTF-8. Bytes of a file name that are not UTF-8 are spelt out."""
    with whole_file(path) as partial:
        try:
            with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                yield file
        except OSError as error:
            raise AecError(f"cannot write {path}: {error.strerror}. Free some space.") from None
