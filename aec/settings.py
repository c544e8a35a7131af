"""Settings, and the TOML presets that hold them."""

import os
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import msgspec

from aec.errors import AecError

DEFAULT_PRESET = "laptop"
PRESET_FORMAT_VERSION = 1
MAX_PRESET_BYTES = 65536


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Everything that shapes the output. A key that a preset leaves out keeps its default."""

    description: str = ""
    canceller: str = "mcc-newton"
    tail_ms: Annotated[float, msgspec.Meta(ge=40, le=2000)] = 400
    max_delay_ms: Annotated[float, msgspec.Meta(ge=100, le=3000)] = 1200
    suppress: bool = True
    suppression_strength: Annotated[float, msgspec.Meta(ge=0.25, le=4)] = 1


Preset = str | os.PathLike[str] | Settings


def preset_names() -> list[str]:
    """The built-in presets."""
    names = (entry.name for entry in files("aec.presets").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_settings(
    preset: Preset | None = None, *, canceller: str | None = None, suppress: bool | None = None
) -> Settings:
    """A built-in preset, a TOML file or a `Settings`, with the given overrides, validated."""
    if isinstance(preset, Settings):
        source, values = "settings", msgspec.structs.asdict(preset)
    else:
        name = os.fspath(DEFAULT_PRESET if preset is None else preset)
        source, values = f"preset {name}", _read_preset(name)
    overrides = {"canceller": canceller, "suppress": suppress}
    values |= {key: value for key, value in overrides.items() if value is not None}
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        keys = ", ".join(Settings.__struct_fields__)
        raise AecError(f"{source}: {error}. The keys are {keys}.") from None


def _read_preset(name: str) -> dict[str, object]:
    path = files("aec.presets") / f"{name}.toml" if name in preset_names() else Path(name)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PRESET_BYTES + 1)
    except OSError as error:
        raise AecError(
            f"cannot read preset {name}: {error.strerror}. "
            f"Give a TOML file or one of {', '.join(preset_names())}."
        ) from None
    if len(content) > MAX_PRESET_BYTES:
        raise AecError(f"preset {name} is over 64 KiB. Give a short TOML file.")
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise AecError(f"preset {name} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise AecError(f"preset {name} is not valid TOML: {error}. Write key = value.") from None
    if not values:
        raise AecError(f"preset {name} sets nothing. Copy some lines from `aec presets`.")
    if (version := values.pop("format_version", 1)) != PRESET_FORMAT_VERSION:
        raise AecError(
            f"preset {name} has format version {version!r}, and this aec reads version "
            f"{PRESET_FORMAT_VERSION}. Upgrade aec."
        )
    return values
