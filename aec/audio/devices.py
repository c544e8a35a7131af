"""The sound devices, and choosing them by part of their name."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from aec.audio import portaudio
from aec.errors import AecError

WASAPI = "Windows WASAPI"
SILENT_MICROPHONE_REMEDY = {
    "darwin": "Allow your terminal in System Settings > Privacy & Security > Microphone, "
    "and restart it.",
    "win32": "Unmute it, and allow desktop apps in Settings > Privacy & security > Microphone.",
}.get(sys.platform, "Unmute it in the sound settings or `alsamixer`, or choose another input.")

Direction = Literal["input", "output"]


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    host_api: str
    input_channels: int
    output_channels: int
    rate: float
    default_input: bool
    default_output: bool

    def channels(self, direction: Direction) -> int:
        return self.input_channels if direction == "input" else self.output_channels

    def is_default(self, direction: Direction) -> bool:
        return self.default_input if direction == "input" else self.default_output


def list_devices() -> list[Device]:
    """Every device, the best host API first: WASAPI on Windows, else PortAudio's default."""
    sounddevice = portaudio.load()
    apis, devices, default_api = portaudio.call(
        lambda: (
            sounddevice.query_hostapis(),
            sounddevice.query_devices(),
            sounddevice.default.hostapi,
        )
    )
    order = sorted(range(len(apis)), key=lambda i: (apis[i]["name"] != WASAPI, i != default_api))
    return [
        Device(
            index=index,
            name=devices[index]["name"],
            host_api=api["name"],
            input_channels=devices[index]["max_input_channels"],
            output_channels=devices[index]["max_output_channels"],
            rate=devices[index]["default_samplerate"],
            default_input=index == api["default_input_device"],
            default_output=index == api["default_output_device"],
        )
        for api in (apis[i] for i in order)
        for index in api["devices"]
    ]


def match_name(wanted: str, names: Sequence[str]) -> list[int]:
    """The places of the names that equal `wanted`, or else contain it, in any case."""
    wanted, names = wanted.casefold(), [name.casefold() for name in names]
    equal = [place for place, name in enumerate(names) if name == wanted]
    return equal or [place for place, name in enumerate(names) if wanted in name]


def choose(devices: Sequence[Device], **wanted: str | None) -> list[Device]:
    """One device for `input=`, for `output=`, or for each: a name's part, a number, or None for
    the default. One stream cannot span host APIs, so they come from the first that has them all.
    """
    found = {
        direction: _candidates(devices, direction, name)  # type: ignore[arg-type]
        for direction, name in wanted.items()
    }
    for api in dict.fromkeys(device.host_api for device in devices):
        groups = [[one for one in group if one.host_api == api] for group in found.values()]
        if not all(groups):
            continue
        for direction, group in zip(found, groups, strict=True):
            if len(group) > 1:
                listed = ", ".join(f"{one.index} ({one.name})" for one in group)
                raise AecError(
                    f"'{wanted[direction]}' matches the {direction} devices {listed}. "
                    "Give more of the name, or the number."
                )
        return [group[0] for group in groups]
    raise AecError("those devices share no host API. Choose two of one kind from `aec devices`.")


def _candidates(devices: Sequence[Device], direction: Direction, name: str | None) -> list[Device]:
    usable = [device for device in devices if device.channels(direction)]
    if not usable:
        raise AecError(f"there is no {direction} device. Connect one, or try `aec demo`.")
    if name is None:
        found = [device for device in usable if device.is_default(direction)]
    else:
        found = [device for device in usable if name == str(device.index)]
        found = found or [usable[i] for i in match_name(name, [one.name for one in usable])]
    if not found:
        what = "is the default" if name is None else f"matches '{name}'"
        raise AecError(f"no {direction} device {what}. Choose one from `aec devices`.")
    return found
