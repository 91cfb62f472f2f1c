"""The tiksim command. Every kernel runs there, so that its crash cannot end this interpreter."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tiksim.errors import InternalError, RequestError

# The deepest installation is PREFIX/lib/ARCH/tiksim/python/tiksim.
_LEVELS_TO_PREFIX = 6


def find_command() -> str:
    """$TIKSIM_COMMAND, or the command that was built or installed with this package, or PATH's."""
    beside = [folder / "bin" for folder in Path(__file__).absolute().parents][:_LEVELS_TO_PREFIX]
    folders = [str(folder) for folder in beside if (folder.parent / "lib").is_dir()]
    command = os.environ.get("TIKSIM_COMMAND", "tiksim")
    found = shutil.which(command, path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if found is None:
        raise RequestError(
            f"cannot find the command '{command}'. Put its folder on PATH, or set TIKSIM_COMMAND"
        )
    return found


def execute(words: Sequence[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs the command in `folder`. It raises for every failure but a wrong kernel."""
    done = subprocess.run(
        [find_command(), *words],
        cwd=folder,
        env={"TIKSIM_PYTHON": sys.executable, **os.environ},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    message = done.stderr.strip().removeprefix("tiksim: ")
    if done.returncode == 2:
        raise RequestError(message)
    if done.returncode not in (0, 1):
        raise InternalError(f"tiksim ended with status {done.returncode}: {message}")
    return done


def describe(target: str) -> dict[str, Any]:
    """What `tiksim describe --json` says of a chip or a kernel."""
    description: dict[str, Any] = json.loads(execute(["describe", target, "--json"]).stdout)
    return description
