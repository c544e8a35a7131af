"""`aec devices`"""

from aec.cli import options
from aec.cli.terminal import console, print_json, printable, warn


def devices(json: options.Json = False) -> None:
    """List the sound devices, for --input and --output."""
    from dataclasses import asdict

    from rich.table import Column, Table

    from aec.audio.devices import list_devices

    found = list_devices()
    if not found:
        warn("there are no sound devices. Connect one, or try `aec demo`.")
    if json:
        print_json([asdict(device) for device in found])
    elif found:
        name = Column("Name", overflow="fold")
        table = Table("Number", name, "Inputs", "Outputs", "Rate", "Host API", box=None)
        for device in found:
            table.add_row(
                str(device.index),
                printable(device.name),
                f"{device.input_channels}{' default' * device.default_input}",
                f"{device.output_channels}{' default' * device.default_output}",
                f"{device.rate:g}",
                device.host_api,
            )
        console().print(table)
