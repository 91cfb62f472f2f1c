"""From keywords and arrays to a command line, and from its files to a Result."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from tiksim import arrays
from tiksim.command import execute
from tiksim.errors import InternalError, RequestError
from tiksim.result import Result

# Keywords that are not spelt as their options are. `in` is a word of Python's.
_OPTIONS = {"params": "param", "inputs": "in", "tensors": "tensor", "aliases": "alias", "j": "jobs"}


@runtime_checkable
class Recorded(Protocol):
    """A Python TIK program that was built in this interpreter."""

    def as_target(self, inputs: Mapping[str, Any]) -> tuple[str, str]:
        """Its source in the DSL, and the chip that it was built for."""


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (list, tuple)):
        return ",".join(map(_text, value))
    if value is None:
        return "none"
    return value.__name__ if isinstance(value, type) else str(value)  # As for np.float16.


def _words(keyword: str, value: Any) -> Iterator[str]:
    option = "--" + _OPTIONS.get(keyword, keyword).replace("_", "-")
    if value is None:
        return
    if keyword == "call" and not isinstance(value, str):
        # numpy's integers and types turn up in shapes and dtypes.
        plain = json.dumps(value, default=lambda x: x.tolist() if hasattr(x, "ndim") else _text(x))
        yield f"{option}={plain}"
    elif keyword == "auto_sync" and isinstance(value, bool):
        yield f"{option}={'on' if value else 'off'}"
    elif keyword == "verify":
        yield from _words("no_verify", not value)
    elif isinstance(value, bool):
        yield from [option] * value
    elif isinstance(value, Mapping):
        yield from (f"{option}={name}={_text(each)}" for name, each in value.items())
    elif isinstance(value, (list, tuple, set)):
        yield from (f"{option}={_text(each)}" for each in value)
    else:
        yield f"{option}={_text(value)}"


class _Request:
    """One command line with its files. They last as long as the Result, whose page needs them."""

    def __init__(self, target: str | os.PathLike[str] | Recorded, options: dict[str, Any]) -> None:
        self.home = Path.cwd()
        self.scratch = Path(tempfile.mkdtemp(prefix="tiksim-"))
        weakref.finalize(self, shutil.rmtree, self.scratch, ignore_errors=True)
        self.kept = options.pop("out", None)
        self.out = self.home / (self.kept or self.scratch / "run")
        self.traced = bool(options.pop("trace", False))
        self.report: dict[str, Any] = {}

        if isinstance(target, Recorded):
            source, chip = target.as_target(options.get("inputs") or {})
            target = self.scratch / "program.cpp"
            target.write_text(source, encoding="utf-8")
            options.setdefault("chip", chip)
        for role in ("inputs", "expect"):
            options[role] = self._files(role, options.get(role) or {})
        sources = [os.fspath(source) for source in options.pop("sources", ())]
        self.args = ["--", *map(str, options.pop("args", ()))]
        self.words = ["run", os.fspath(target), *sources, "--json"]
        for keyword, value in options.items():
            self.words += _words(keyword, value)

    def _files(self, role: str, tensors: Mapping[str, Any]) -> dict[str, Any]:
        files = dict(tensors)
        # Saved beside the run, the arrays let its scenario.toml run again.
        folder = self.out / role if self.kept else self.scratch / role
        for name, values in tensors.items():
            if not isinstance(values, (str, os.PathLike)):
                folder.mkdir(parents=True, exist_ok=True)
                files[name] = folder / _file_name(name)
                arrays.save(files[name], name, values)
        return files

    def _execute(self, out: Path, trace: bool) -> tuple[dict[str, Any], str]:
        done = execute([*self.words, f"--out={out}", *["--trace"] * trace, *self.args], self.home)
        if not done.stdout:
            raise InternalError(f"tiksim gave no report: {done.stderr}")
        return json.loads(done.stdout), done.stderr

    def run(self) -> Result:
        self.report, log = self._execute(self.out, self.traced)
        outputs = {}
        for tensor in self.report["tensors"]:
            file = self.out / _file_name(tensor["name"])
            if tensor["role"] in ("output", "inout") and file.exists():
                outputs[tensor["name"]] = arrays.load(file, tensor["dtype"])
        return Result(self.report, outputs, log, self.page)

    def page(self) -> str:
        page = self.scratch / "report.html"
        if not page.exists():
            traced = self.out if self.traced else self.scratch / "traced"
            if not self.traced:
                again, _ = self._execute(traced, trace=True)
                if any(again[key] != self.report[key] for key in ("cycles", "findings")):
                    raise RequestError("the kernel has changed since this run. Run it again")
            execute(["export", str(traced), "-o", str(page)], self.home)
        return page.read_text(encoding="utf-8")


def _file_name(tensor: str) -> str:
    return tensor.replace("/", "_") + ".npy"


def run(target: str | os.PathLike[str] | Recorded, **options: Any) -> Result:
    """Runs any target of `tiksim run`, or a built Python TIK program.

    The keywords are the command's options, with `_` for `-`: `chip="910a"`, `timing_only=True`,
    `suppress=["numeric"]`. `params`, `inputs`, `expect`, `set` and `tensors` take a dict by name.
    An input or an expected output is a numpy array, a CPU tensor of PyTorch or a file. `sources`
    lists further files of an Ascend C program, and `args` the arguments of its `main`.

    A wrong kernel gives a Result. A wrong request raises RequestError.
    """
    return _Request(target, options).run()
