"""`aec call`"""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aec.cli import live_options, options
from aec.cli.terminal import warn
from aec.errors import AecError

if TYPE_CHECKING:
    from aec.live.cables import Cables
    from aec.live.virtual_devices import VirtualDevices


def call(
    duration: live_options.Duration = None,
    set_default: Annotated[
        bool,
        typer.Option("--set-default", help="Make aec_speaker and aec_mic the defaults meanwhile."),
    ] = False,
    far_from: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A loopback device that the program plays to."),
    ] = None,
    send_to: Annotated[
        str | None, typer.Option(metavar="NAME", help="A loopback device that the program records.")
    ] = None,
    stereo: Annotated[bool, typer.Option("--stereo", help="Keep the far end in stereo.")] = False,
    record: live_options.Record = None,
    input: live_options.Input = None,
    output: live_options.Output = None,
    rate: live_options.Rate = live_options.DEVICE_RATE,
    latency_ms: live_options.Latency = None,
    canceller: options.Canceller = None,
    preset: options.Preset = None,
    no_suppress: options.NoSuppress = False,
    json: options.Json = False,
) -> None:
    """Give other programs an echo-free microphone.

    On Linux they play to aec_speaker and record aec_mic. Elsewhere, name two loopback devices.
    """
    from aec.cli.session import Session, duplex_options
    from aec.live.duplex import Duplex

    channels = 2 if stereo else 1
    real = {"input": input, "output": output, "latency_ms": latency_ms}
    ends = _ends(rate, channels, far_from, send_to, set_default, real)
    duplex = Duplex(
        rate,
        room=ends.room,
        far_channels=channels,
        record=record,
        duration_s=duration,
        on_audio=ends.send,
        **duplex_options(canceller, preset, no_suppress),
    )

    def connect() -> None:
        ends.connect(duplex)
        warn(f"ready. {ends.instructions}")

    with Session("aec call", json=json) as session, ends:
        session.run(duplex, tend=ends.check, on_open=connect)


def _ends(
    rate: int,
    channels: int,
    far_from: str | None,
    send_to: str | None,
    set_default: bool,
    real: dict[str, Any],
) -> "Cables | VirtualDevices":
    if far_from and send_to and not set_default:
        from aec.live.cables import Cables

        return Cables(rate, channels, far_from=far_from, send_to=send_to, **real)
    if far_from or send_to:
        raise AecError("give both --far-from and --send-to, and no --set-default with them.")
    if sys.platform != "linux":
        raise AecError(
            "this system has no virtual devices of its own. Install two loopback devices "
            "(BlackHole, VB-Cable), and name them with --far-from and --send-to."
        )
    from aec.live.virtual_devices import VirtualDevices

    return VirtualDevices(rate, channels, set_default=set_default, **real)
