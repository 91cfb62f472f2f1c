"""Loads an operator's file and calls it as a framework does, for `tiksim run op.py:function`."""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import inspect
import json
import math
import signal
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from tiksim.tik.builder import Tik
from tiksim.tik.platform import Chip
from tiksim.tik.program import BuildError, is_own_file
from tiksim.tik.source import Kernel, Request, argument_names, write_source
from tiksim.tik.stand_ins import stand_ins
from tiksim.tik.tensors import Storage


class _Sequence(list[Any]):
    """JSON has one kind of array. Some frameworks pass lists and others tuples, so this is both."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (list, tuple)) and list(self) == list(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __add__(self, other: Any) -> Any:
        return _Sequence([*self, *other])

    def __radd__(self, other: Any) -> Any:
        return _Sequence([*other, *self])


def _is_tensor(argument: Any) -> bool:
    return isinstance(argument, dict) and "shape" in argument and "dtype" in argument


def _as_argument(value: Any) -> Any:
    if isinstance(value, list):
        return _Sequence(map(_as_argument, value))
    if not isinstance(value, dict):
        return value
    entries = {key: _as_argument(each) for key, each in value.items()}
    if _is_tensor(entries):
        entries.setdefault("format", "ND")
        entries.setdefault("ori_shape", _Sequence(entries["shape"]))
        entries.setdefault("ori_format", entries["format"])
    return entries


def _import(file: Path, folders: Sequence[str]) -> ModuleType:
    """Imports the file under its name in its package, so that relative imports work."""
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists():
        root, parts = root.parent, [root.name, *parts]
    sys.path[:0] = [str(file.parent), *(str(Path(folder).absolute()) for folder in folders)]
    # Operators often import their own folder by name, with no __init__.py in it.
    sys.path += [str(root), str(file.parent.parent)]
    loader = importlib.machinery.SourceFileLoader(".".join(parts), str(file))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(loader.name, module)
    loader.exec_module(module)
    return module


def _entry(module: ModuleType, file: Path, name: str) -> tuple[Callable[..., Any], str]:
    """The function or class that `name` gives, and the method to call on its result, if any."""
    own = [
        key
        for key, value in vars(module).items()
        if callable(value) and getattr(value, "__module__", "") == module.__name__ and key[0] != "_"
    ]
    first, _, method = (name or (own[0] if len(own) == 1 else file.stem)).partition(".")
    if not callable(entry := getattr(module, first, None)):
        if not own:
            raise BuildError(f"{file.name} defines no function, and builds no kernel")
        raise BuildError(
            f"{file.name} has no function '{first}'. Choose one of {', '.join(own)}, "
            f"as in {file.name}:{own[-1]}"
        )
    return entry, method


def _from_text(text: str) -> Any:
    try:
        return _as_argument(json.loads(text.lower() if text in ("True", "False") else text))
    except json.JSONDecodeError:
        return text


def _bind(
    function: Callable[..., Any], call: str, params: Mapping[str, Any]
) -> inspect.BoundArguments:
    """The arguments of --call, and over them those of -p."""
    try:
        given = _as_argument(json.loads(call.removeprefix("\ufeff") or "[]"))
    except json.JSONDecodeError as error:
        raise BuildError(f"--call is not JSON: {error}") from None
    if not isinstance(given, (list, dict)) or _is_tensor(given):
        raise BuildError("--call takes a list of the arguments, or an object with them by name")
    signature = inspect.signature(function)
    try:
        args, kwargs = (given, {}) if isinstance(given, list) else ([], given)
        bound = signature.bind_partial(*args, **kwargs)
        bound.arguments.update(params)
        return signature.bind(*bound.args, **bound.kwargs)
    except TypeError as error:
        raise BuildError(
            f"--call does not fit {function.__name__}{signature}: {error}. A tensor is given as in "
            '{"shape": [64, 128], "dtype": "float16"}'
        ) from None


def _real_shapes(kernel: Kernel, arguments: Sequence[Any]) -> dict[Storage, Sequence[int]]:
    """A kernel that takes its sizes as InputScalars declares the largest tensors that it allows."""
    tensors, forms = [*kernel.inputs, *kernel.outputs], list(filter(_is_tensor, arguments))
    if not kernel.scalars or len(tensors) != len(forms):
        return {}
    return {
        tensor: form["shape"]
        for tensor, form in zip(tensors, forms)
        if isinstance(size := math.prod(tensor.shape), int) and 0 < math.prod(form["shape"]) < size
        if min(form["shape"], default=0) > 0
    }


def _build(request: Mapping[str, Any]) -> str:
    file = Path(request["file"]).absolute()
    kernels: list[Kernel] = []
    Tik.on_build = kernels.append
    params, arguments = {}, []
    with stand_ins(Chip(request["chip"]), custom_ops=[file.parent]):
        module = _import(file, request["folders"])
        # A script that builds its kernel as it is imported needs no call.
        if request["entry"] or request["call"] or not kernels:
            function, method = _entry(module, file, request["entry"])
            names = inspect.signature(function).parameters
            params = {
                key: _from_text(text) for key, text in request["params"].items() if key in names
            }
            bound = _bind(function, request["call"], params)
            arguments = list(bound.arguments.values())
            kernels.clear()
            made = function(*bound.args, **bound.kwargs)
            if method:
                getattr(made, method)()
    if not kernels:
        raise BuildError(
            "the operator never called BuildCCE. For a class, name its method: op.py:Add.compute"
        )
    kernel = kernels[-1]
    if missing := [
        n for n in argument_names(kernel.scalars).values() if n not in request["params"]
    ]:
        raise BuildError(f"give these InputScalars with -p NAME=VALUE: {', '.join(missing)}")
    shapes = _real_shapes(kernel, arguments)
    return write_source(kernel, Request(request["inputs"], request["aliases"], params, shapes))


def _explain(error: BaseException) -> str:
    """Python's traceback, with the user's lines alone."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not is_own_file(frame.filename)
    ]
    own_words = isinstance(error, BuildError)
    cause = (
        str(error) if own_words else "".join(traceback.format_exception_only(type(error), error))
    )
    if isinstance(error, ModuleNotFoundError):
        cause += "Add its folder with -I, or set TIKSIM_PYTHON to a Python that has it. "
        cause += f"This one is {sys.executable}"
    lines = [
        f"{frame.filename}:{frame.lineno}: in {frame.name}\n    {frame.line}" for frame in frames
    ]
    return "\n".join([*lines, cause.rstrip()])


def _time_out(seconds: float, *signal_and_frame: object) -> NoReturn:
    raise BuildError(f"Python was still here after {seconds:g} s. --timeout gives it longer")


def record(request_file: Path, program_file: Path) -> int:
    """Gives the exit status. sim/run/python_tik.cpp writes the request."""
    request = json.loads(request_file.read_text(encoding="utf-8"))
    signal.signal(signal.SIGALRM, functools.partial(_time_out, request["seconds"]))
    signal.setitimer(signal.ITIMER_REAL, request["seconds"])
    sys.argv = [request["file"]]
    try:
        source = _build(request)
    except (Exception, SystemExit) as error:
        print(_explain(error), flush=True)
        return 1
    signal.setitimer(signal.ITIMER_REAL, 0)
    program_file.write_text(source, encoding="utf-8")
    return 0
