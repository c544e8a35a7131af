"""Reading single key presses without waiting for them."""

import os
import sys
from contextlib import suppress
from typing import Self

if sys.platform == "win32":
    import msvcrt
else:
    import select
    import termios
    import tty

LOCAL_MODES = 3  # their place in a termios attribute list


def has_keyboard() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


class Keys:
    """Within the block, `pressed` returns what was typed since its last call."""

    def __enter__(self) -> Self:
        self._modes: list | None = None
        return self

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32" and self._modes and _in_foreground():
            with suppress(termios.error):
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, self._modes)

    def pressed(self) -> str:
        if not has_keyboard():
            return ""
        if sys.platform == "win32":
            typed = ""
            while msvcrt.kbhit():
                if (key := msvcrt.getwch()) in "\0\xe0":
                    msvcrt.getwch()  # arrows and function keys are a prefix and a letter
                else:
                    typed += key
            return typed
        else:
            if not _in_foreground():  # touching the terminal would stop a background job
                return ""
            modes = termios.tcgetattr(sys.stdin)
            if modes[LOCAL_MODES] & termios.ICANON:  # at first, and again after Ctrl-Z
                self._modes = self._modes or modes
                tty.setcbreak(sys.stdin, termios.TCSANOW)
            if not select.select([sys.stdin], [], [], 0)[0]:
                return ""
            typed = os.read(sys.stdin.fileno(), 1024).decode(errors="ignore")
            return typed.partition("\x1b")[0]  # arrows and function keys end in a letter


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:  # not our controlling terminal, so no job control
        return sys.stdin.isatty()
