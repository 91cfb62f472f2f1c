"""Writes a built program out as a kernel in the DSL."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tiksim.tik.dtypes import literal
from tiksim.tik.expressions import Expr, plain_number
from tiksim.tik.program import BuildError, Place, Statement
from tiksim.tik.scalars import InputScalar
from tiksim.tik.tensors import Storage, quoted

_HEAD = """\
// Recorded from Python TIK.
#include <algorithm>
#include <cmath>
#include <tiksim/tik.hpp>

// Python unrolls loops into long functions, which are slow to optimise. TIK's integers wrap.
#pragma GCC optimize("O0", "wrapv")

using namespace tiksim;

static void kernel(Tik& tik) {"""
_BLOCKS_PARAMETER = "launch.blocks"


@dataclass(frozen=True)
class Kernel:
    """A program as BuildCCE left it."""

    name: str
    place: Place
    statements: Sequence[Statement]
    blocks: tuple[Any, Place]
    inputs: Sequence[Storage]
    outputs: Sequence[Storage]
    workspaces: Sequence[Storage]
    scalars: Sequence[InputScalar]


@dataclass(frozen=True)
class Request:
    """What one run adds to a kernel."""

    inputs: Collection[str] = ()  # The tensors for which the user has values.
    aliases: Mapping[str, str] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)  # Those that -p gave.
    shapes: Mapping[Storage, Sequence[int]] = field(default_factory=dict)


def argument_names(declared: Sequence[Any]) -> dict[Any, str]:
    """TIK's names may repeat. The second `x` is then `x_2`."""
    names: dict[Any, str] = {}
    for each in dict.fromkeys(declared):
        taken, name, count = set(names.values()), each.name, 1
        while name in taken:
            count += 1
            name = f"{each.name}_{count}"
        names[each] = name
    return names


def _parameters(kernel: Kernel, request: Request) -> Iterator[tuple[Place, str]]:
    for name, value in request.arguments.items():
        if isinstance(value, bool):
            default = str(value).lower()
        else:
            default = literal(value) if isinstance(value, (int, float)) else quoted(str(value))
        yield kernel.place, f'tik.param({quoted(name)}, {default}, "an argument of the operator");'
    for scalar, name in argument_names(kernel.scalars).items():
        kind, bits = scalar.kind, 8 * scalar.kind.size
        low, high = (
            (0, min(2**bits, 2**63) - 1)
            if kind.is_unsigned
            else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        )
        rest = (
            '0.0, "an InputScalar"'
            if kind.is_float
            else f'0, "an InputScalar", {{{literal(low)}, {high}}}'
        )
        value = f"{kind.cpp}(tik.param({quoted(name)}, {rest}))"
        yield scalar.variable.place, f"const auto {scalar.code} = {value};"


def _declaration(tensor: Storage, role: str, name: str, shape: Sequence[Any]) -> str:
    extents = ", ".join(n.code if isinstance(n, Expr) else str(n) for n in shape)
    options = [".shape_is_limit = true"]
    if tensor.contents is not None:
        values = ", ".join(literal(float(plain_number(value))) for value in tensor.contents)
        fill = f"Index i = 0; for (double value : {{{values}}}) array.set(i++, value);"
        role = "input"
        options.insert(0, f".generate = [](Array& array, Random&) {{ {fill} }}")
        if len(tensor.contents) != math.prod(shape):
            raise BuildError(
                f"'{name}' has the shape {shape}, but {len(tensor.contents)} init_values"
            )
    elif tensor.zeroed and role in ("output", "workspace"):
        options.insert(0, ".zeroed = true")
    call = f"tik.{role}<{tensor.kind.cpp}>({quoted(name)}, {{{extents}}}, {{{', '.join(options)}}})"
    return f"const auto {tensor.variable.identifier} = {call};"


def _tensors(kernel: Kernel, request: Request) -> Iterator[tuple[Place, str]]:
    names = argument_names([*kernel.inputs, *kernel.outputs, *kernel.workspaces])
    inputs, outputs = ({names[t]: t for t in each} for each in (kernel.inputs, kernel.outputs))
    for output, source in request.aliases.items():
        if output not in outputs or source not in inputs:
            raise BuildError(
                f"--alias {output}={source} must name an output ({', '.join(outputs)}) and then an "
                f"input ({', '.join(inputs)})"
            )
    for tensor, name in names.items():
        if name in request.aliases:
            shared = inputs[request.aliases[name]].variable.identifier
            view = f"{shared}.reinterpret<{tensor.kind.cpp}>()"
            yield tensor.variable.place, f"const auto {tensor.variable.identifier} = {view};"
            continue
        if name in inputs:
            # Nothing keeps a TIK kernel from writing to its inputs.
            changes = tensor.written or name in outputs or name in request.aliases.values()
            role = "inout" if changes else "input"
        elif name in outputs:
            role = "inout" if name in request.inputs else "output"
        else:
            role = "workspace"
        shape = request.shapes.get(tensor, tensor.shape)
        yield tensor.variable.place, _declaration(tensor, role, name, shape)


def _block_count(blocks: Any) -> str:
    if isinstance(blocks, int):
        return str(blocks)
    if not any(variable.scope for variable in blocks.uses):
        return str(blocks.code)
    # The kernel works its count out on the device. On a board, the operator's tiling gives it.
    return f'tik.param("{_BLOCKS_PARAMETER}", tik.chip().cube_cores, "the blocks to launch")'


def write_source(kernel: Kernel, request: Request) -> str:
    blocks, launch = kernel.blocks
    host = [*_parameters(kernel, request), *_tensors(kernel, request)]
    host.append((launch, f"tik.launch(Unit::cube, {_block_count(blocks)}, [&](Core& core) {{"))
    lines = [(place, 0, code) for place, code in host]
    lines += [(each.place, each.depth, each.code) for each in kernel.statements]
    lines.append((launch, 0, "});"))

    text, file = [_HEAD], None
    for place, depth, code in lines:
        named = "" if place.file == file else f" {quoted(str(Path(place.file).absolute()))}"
        text += [f"#line {place.line}{named}", "  " * (depth + 1) + code]
        file = place.file
    register = f"register_kernel({quoted(kernel.name)}, kernel, Language::python_tik)"
    return "\n".join([*text, "}", "", f"static const bool registered = {register};", ""])
