"""recording.json: what a recording needs, beside its audio, to be replayed."""

import codecs
from pathlib import Path
from typing import Annotated

import msgspec

from aec.errors import AecError
from aec.settings import Settings

FORMAT_VERSION = 1
MAX_NOTES_BYTES = 16 << 20  # over a hundred thousand switches

Frame = Annotated[int, msgspec.Meta(ge=0)]


class Switch(msgspec.Struct, frozen=True, omit_defaults=True):
    """A call of `EchoCanceller.switch`, made when `frame` frames had been processed."""

    frame: Frame
    canceller: str | None = None
    suppress: bool | None = None
    bypass: bool | None = None


class Dropout(msgspec.Struct, frozen=True):
    """Audio that was lost at about `frame`."""

    frame: Frame
    cause: str


class Notes(msgspec.Struct, kw_only=True):
    """The content of recording.json."""

    format_version: int = FORMAT_VERSION
    aec_version: str = ""
    started: str = ""
    rate: int
    far_channels: int
    settings: Settings
    devices: dict[str, str] = {}
    switches: list[Switch] = []
    dropouts: list[Dropout] = []
    complete: bool = False


class _Versioned(msgspec.Struct):
    format_version: int


def encode_notes(notes: Notes) -> bytes:
    return msgspec.json.format(msgspec.json.encode(notes)) + b"\n"


def read_notes(path: Path) -> Notes:
    remedy = "Give a folder that `aec live` wrote, or its far.wav and mic.wav as a pair."
    try:
        with path.open("rb") as file:
            content = file.read(MAX_NOTES_BYTES).removeprefix(codecs.BOM_UTF8)
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version == FORMAT_VERSION:
            return msgspec.json.decode(content, type=Notes)
    except OSError as error:
        raise AecError(f"cannot read {path}: {error.strerror}. {remedy}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise AecError(f"{path} is damaged: {error}. {remedy}") from None
    raise AecError(
        f"{path} has format version {version}, and this aec reads version {FORMAT_VERSION}. "
        "Upgrade aec, or give its far.wav and mic.wav as a pair."
    )
