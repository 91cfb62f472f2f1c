"""Tensors and their views. To an instruction, a view is only the address at which it starts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tiksim.tik.dtypes import DType, dtype_named
from tiksim.tik.expressions import Expr, Operand, Value, cast, settled
from tiksim.tik.program import BuildError, Program, Variable
from tiksim.tik.scalars import code_of, index_code, snapshot

scope_gm = "global"
scope_ubuf = "local.UB"
scope_cbuf = "local.L1"
scope_ca = "local.L0A"
scope_cb = "local.L0B"
scope_cc = "local.L0C"
scope_cbuf_out = scope_cc

BUFFERS = {
    scope_gm: "GM",
    scope_ubuf: "UB",
    scope_cbuf: "L1",
    scope_ca: "L0A",
    scope_cb: "L0B",
    scope_cc: "L0C",
}


def quoted(text: str) -> str:
    """A C++ string. Octal escapes have a fixed length, so no text can end it or run into it."""
    safe = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(safe)}"'


@dataclass(eq=False)
class Storage:
    """A tensor as it was declared. Extents are ints, or expressions that no longer change."""

    program: Program
    variable: Variable
    name: str
    scope: str
    kind: DType
    shape: list[Any]
    zeroed: bool = False
    contents: Sequence[float] | None = None
    written: bool = False


def _dense_strides(shape: Sequence[Any]) -> list[Any]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _slice_of(entry: Any, extent: Any) -> tuple[Any, Any]:
    """The start and the length that one entry of an index selects."""
    if not isinstance(entry, slice):
        start, stop = settled(entry), None
    elif entry.step is None or settled(entry.step) == 1:
        start = 0 if entry.start is None else settled(entry.start)
        stop = extent if entry.stop is None else settled(entry.stop)
    else:
        raise BuildError(f"a slice of a tensor has step 1, not {entry.step}")
    return start, 1 if stop is None else settled(stop - start)


class Tensor(Operand):
    def __init__(
        self,
        storage: Storage,
        kind: DType,
        shape: Sequence[Any],
        offset: Any = 0,
        strides: Sequence[Any] | None = None,
    ) -> None:
        self.storage = storage
        self.kind = kind
        self.shape = list(shape)
        self._offset = offset  # In bytes, so that a change of type leaves it alone.
        self._strides = _dense_strides(shape) if strides is None else strides

    @staticmethod
    def declare(
        program: Program, dtype: str, shape: Sequence[Any], scope: str, name: str
    ) -> Tensor:
        if scope not in BUFFERS:
            raise BuildError(f"there is no scope {scope!r}. Use tik.scope_gm, scope_ubuf and so on")
        kind = dtype_named(dtype)
        extents = [settled(extent) for extent in shape]
        variable = program.variable("tensor", name, on_host=scope == scope_gm)
        if scope != scope_gm:
            extents = [n if isinstance(n, int) else snapshot(program, n, "extent") for n in extents]
            sizes = ", ".join(index_code(program, extent) for extent in extents)
            make = f"core.{BUFFERS[scope].lower()}<{kind.cpp}>({quoted(name)}, {{{sizes}}})"
            program.emit(f"const auto {variable.identifier} = {make};")
        else:
            uses = [used for n in extents if isinstance(n, Expr) for used in n.uses]
            program.use(uses)
            if any(used.scope for used in uses):
                raise BuildError(
                    f"the shape of '{name}' is needed before the launch, so it may hold "
                    "InputScalars but no other Scalars"
                )
        return Tensor(Storage(program, variable, name, scope, kind, extents), kind, extents)

    @property
    def name(self) -> str:
        return self.storage.name

    @property
    def scope(self) -> str:
        return self.storage.scope

    @property
    def dtype(self) -> str:
        return self.kind.name

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    def __getitem__(self, index: Any) -> Tensor:
        entries = index if isinstance(index, (tuple, list)) else (index,)
        if len(entries) == 1:  # A flat offset, however many axes there are.
            extents, strides = [self.size], [1]
        elif len(entries) == len(self.shape):
            extents, strides = self.shape, list(self._strides)
        else:
            raise BuildError(
                f"'{self.name}' has {len(self.shape)} axes, so an index has that many entries or "
                f"one, and not {len(entries)}"
            )
        offset, shape = self._offset, []
        for entry, extent, stride in zip(entries, extents, strides):
            start, length = _slice_of(entry, extent)
            offset = offset + start * (stride * self.kind.size)
            shape.append(length)
        return Tensor(self.storage, self.kind, shape, offset, strides)

    def __setitem__(self, index: Any, value: Value) -> None:
        self[index].set_as(value)

    def __iter__(self) -> Any:
        # Python would otherwise index it for ever.
        raise TypeError(f"'{self.name}' is a tensor, where a list is needed")

    def reshape(self, new_shape: Sequence[Any]) -> Tensor:
        return Tensor(self.storage, self.kind, [settled(n) for n in new_shape], self._offset)

    def flatten(self) -> Tensor:
        return self.reshape([self.size])

    def reinterpret_cast_to(self, dtype: str) -> Tensor:
        kind = dtype_named(dtype)
        *outer, last = self.shape
        strides = [stride * self.kind.size // kind.size for stride in self._strides[:-1]]
        shape = [*outer, last * self.kind.size // kind.size]
        return Tensor(self.storage, kind, shape, self._offset, [*strides, 1])

    def address(self, written: bool = False) -> str:
        """The operand of an instruction in the present scope."""
        storage = self.storage
        storage.program.use([storage.variable])
        storage.written |= written and not storage.program.scope.dead
        code, offset = storage.variable.identifier, settled(self._offset)
        terms = [offset] if isinstance(offset, int) else offset.terms.values()
        # A view that was cast from a narrower type may start inside an element of its own.
        unit = self.kind if all(t % self.kind.size == 0 for t in terms) else dtype_named("uint8")
        if unit != storage.kind:
            code += f".reinterpret<{unit.cpp}>()"
        if (elements := index_code(storage.program, offset // unit.size)) != "0":
            code += f"[{elements}]"
        return code if unit == self.kind else f"{code}.reinterpret<{self.kind.cpp}>()"

    def value(self) -> Expr:
        """Loads the first element, here and now."""
        read = Expr(self.kind, f"core.read({self.address()}).value()")
        return snapshot(self.storage.program, read, "element")

    def set_as(self, value: Value, dst_offset: Value = 0, src_offset: Value | None = None) -> None:
        """Stores the first element."""
        if src_offset is not None and isinstance(value, Tensor):
            value = value[src_offset]
        program = self.storage.program
        source = code_of(program, cast(value, self.kind))
        program.emit(f"core.write({self[dst_offset].address(written=True)}, {source});")

    def __repr__(self) -> str:
        return f"<Tensor '{self.name}', {self.dtype} {self.shape} in {BUFFERS[self.scope]}>"
