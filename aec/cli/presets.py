"""`aec presets`"""

from aec.cli import options
from aec.cli.terminal import print_json, printable


def presets(preset: options.Preset = None, json: options.Json = False) -> None:
    """List the built-in presets, or check one with --preset."""
    import msgspec

    from aec.settings import load_settings, preset_names

    names = [preset] if preset else preset_names()
    found = {name: msgspec.structs.asdict(load_settings(name)) for name in names}
    if preset:
        from aec.cancellers import registry

        registry.load(found[preset]["canceller"])
    if json:
        print_json(found)
        return
    for name, values in found.items():
        print(printable(f"{name}: {values.pop('description')}"))
        for key, value in values.items():
            print(printable(f"  {key} = {msgspec.json.encode(value).decode()}"))
