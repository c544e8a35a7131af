"""Sets the project up in .venv, then runs a command of aec's or the tests.

python3 start.py demo
python3 start.py test [options for pytest]
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(target: str) -> None:
    """Does nothing if `target` was installed from the present pyproject.toml."""
    stamp, project = HOME / f"installed{target}.toml", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {HOME}", file=sys.stderr)
    venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", target], cwd=ROOT):
        sys.exit("The installation failed: see above. aec needs Python 3.11 or later.")
    stamp.write_bytes(project)


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    install(".[dev]" if testing else ".")
    command = ["pytest", *arguments[1:]] if testing else ["aec", *arguments]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the command's to handle
    return subprocess.call([str(PYTHON), "-m", *command], cwd=ROOT if testing else None)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
