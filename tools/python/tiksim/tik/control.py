"""Declarations, loops, branches and synchronisation: the calls of `Tik` that move no data."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from tiksim.tik import platform, scalars, tensors
from tiksim.tik.dtypes import BOOL, dtype_named
from tiksim.tik.expressions import Expr, Value, cast, function, settled
from tiksim.tik.program import Branches, BuildError, Place, Program, users_place
from tiksim.tik.scalars import code_of, index_code, snapshot

_PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL")
_ATOMIC_MODES = ("off", "f32", "f16", "i16", "i32", "i8")
_SCALAR_ROUNDINGS = {
    "round": "std::nearbyint",
    "floor": "std::floor",
    "ceil": "std::ceil",
    "ceiling": "std::ceil",
    "away-zero": "std::round",
    "to-zero": "std::trunc",
}


def _pipe(name: str) -> str:
    if (short := name.removeprefix("PIPE_")) not in _PIPES:
        raise BuildError(f"there is no pipe '{name}'. Accepted: PIPE_{', PIPE_'.join(_PIPES)}")
    return f"Pipe::{short}"


class Control:
    def __init__(self) -> None:
        self.program = Program()
        self.chip = platform.current()
        self.gm_tensors: list[tensors.Storage] = []
        self.input_scalars: list[scalars.InputScalar] = []
        self.blocks: tuple[Any, Place] | None = None  # Of the loop with block_num.

    # Declarations

    def Tensor(
        self,
        dtype: str,
        shape: Sequence[Any],
        scope: str,
        name: str | None = None,
        enable_buffer_reuse: bool = False,
        no_reuse_list: object = None,
        reuse_list: object = None,
        is_workspace: bool = False,
        is_atomic_add: bool = False,
        max_mem_size: int | None = None,
        init_value: Any = None,
    ) -> tensors.Tensor:
        tensor = tensors.Tensor.declare(self.program, dtype, shape, scope, name or "tensor")
        if scope == tensors.scope_gm:
            tensor.storage.zeroed = is_atomic_add
            if init_value is not None:
                is_list = hasattr(init_value, "__len__")
                tensor.storage.contents = init_value if is_list else [init_value] * tensor.size
            self.gm_tensors.append(tensor.storage)
        return tensor

    def Scalar(
        self, dtype: str = "int64", name: str = "scalar", init_value: Value | None = None
    ) -> scalars.Scalar:
        return scalars.Scalar.declare(self.program, dtype_named(dtype), name or "", init_value)

    def InputScalar(self, dtype: str = "int64", name: str = "input_scalar") -> scalars.InputScalar:
        self.input_scalars.append(scalars.InputScalar(self.program, dtype_named(dtype), name))
        return self.input_scalars[-1]

    def ScalarArray(
        self, dtype: str = "int64", length: int = 1, name: str = "scalars", init_value: Any = None
    ) -> scalars.ScalarArray:
        return scalars.ScalarArray(self.program, dtype_named(dtype), length, name, init_value)

    # Loops

    @contextlib.contextmanager
    def for_range(
        self,
        begint: Value,
        endt: Value,
        name: str = "i",
        thread_num: int = 1,
        thread_type: str = "whole",
        block_num: Value = 1,
        dtype: str = "int32",
        for_type: str = "serial",
    ) -> Iterator[Expr]:
        program, kind = self.program, dtype_named(dtype)
        begin, end, blocks = settled(begint), settled(endt), settled(block_num)
        turn = program.variable("loop variable", name)
        i, bounds = turn.identifier, [index_code(program, bound) for bound in (begin, end)]
        if not isinstance(blocks, int) or blocks != 1:
            self._set_blocks(begin, end, blocks, thread_num)
            head = f"if (const {kind.cpp} {i} = core.block_idx(); {i} < {bounds[1]}) {{"
            body = program.nested(head, loop="blocks")
        elif thread_num > 1:
            head = f"core.for_range({', '.join(bounds)}, {{.thread_num = {thread_num}}}, "
            head += f"[&]({kind.cpp} {i}) {{"
            body = program.nested(head, "});", copies=thread_num, loop="threads")
        else:
            last = index_code(
                program, end if isinstance(end, int) else snapshot(program, end, "end")
            )
            head = f"for ({kind.cpp} {i} = {bounds[0]}; {i} < {last}; ++{i}) {{"
            body = program.nested(head, loop="plain")
        with body:
            turn.scope = program.scope
            yield Expr(kind, i, frozenset([turn]))

    def _set_blocks(self, begin: Any, end: Any, blocks: Any, thread_num: int) -> None:
        if self.program.scope.dead:
            return
        if thread_num > 1:
            raise BuildError("one loop cannot have both block_num and thread_num. Nest two loops")
        if any(scope.loop for scope in self.program.scopes):
            raise BuildError("the loop with block_num must be the outermost loop")
        differ = isinstance(end, int) and isinstance(blocks, int) and end != blocks
        if differ or not isinstance(begin, int) or begin != 0:
            raise BuildError(
                f"a loop with block_num={blocks} must run from 0 to {blocks}, not {begin} to {end}"
            )
        self.program.use(() if isinstance(blocks, int) else blocks.uses)
        if self.blocks is None:
            self.blocks = blocks, users_place()
        elif repr(self.blocks[0]) != repr(blocks):
            raise BuildError(
                f"a kernel has one block_num, but line {self.blocks[1].line} gives another"
            )

    def _leave(self, call: str, statements: dict[str, str]) -> None:
        loop = next((scope.loop for scope in reversed(self.program.scopes) if scope.loop), "")
        if loop not in statements:
            raise BuildError(f"{call} belongs in a for_range without block_num or thread_num")
        self.program.emit(statements[loop])

    def tik_break(self) -> None:
        self._leave("tik_break", {"plain": "break;"})

    def tik_continue(self) -> None:
        self._leave("tik_continue", {"plain": "continue;", "threads": "return;"})

    def tik_return(self) -> None:
        if self.program.scope.copies > 1:
            raise BuildError("tik_return cannot stand in a loop with thread_num")
        self.program.emit("return;")

    # Branches

    @contextlib.contextmanager
    def _branch(self, keyword: str, condition: Value, before: Branches) -> Iterator[None]:
        program, test = self.program, cast(condition, BOOL)
        head = f"{keyword} ({code_of(program, test)}) {{" if "if" in keyword else "else {"
        with program.nested(head, dead=before.settled or test.constant == 0):
            yield
        chain = Branches(
            before.first, len(program.statements), before.settled or test.constant == 1
        )
        program.scope.branches = chain if "if" in keyword else None

    def _open_branches(self, call: str) -> Branches:
        """The `if` that an `elif` or an `else` continues."""
        statements, branches = self.program.statements, self.program.scope.branches
        if not branches or not all(each.only_declares for each in statements[branches.end :]):
            raise BuildError(f"{call} must come straight after an if_scope or an elif_scope")
        # The condition of an elif may load elements. C++ has no room for that before its `else`.
        first, end, _ = branches
        loads = statements[end:]
        statements[first:] = loads + statements[first:end]
        return branches._replace(first=first + len(loads))

    def if_scope(self, cond: Value) -> contextlib.AbstractContextManager[None]:
        test = cast(cond, BOOL)
        return self._branch("if", test, Branches(len(self.program.statements), 0, settled=False))

    def elif_scope(self, cond: Value) -> contextlib.AbstractContextManager[None]:
        test = cast(cond, BOOL)
        return self._branch("else if", test, self._open_branches("elif_scope"))

    def else_scope(self) -> contextlib.AbstractContextManager[None]:
        return self._branch("else", True, self._open_branches("else_scope"))

    @contextlib.contextmanager
    def new_stmt_scope(self, disable_sync: bool = False) -> Iterator[None]:
        with self.program.nested("{"):
            if disable_sync:
                self.program.emit("const Scope manual = core.manual_sync();")
            yield

    # The scalar unit's functions

    def scalar_min(self, dst: scalars.Scalar, src0: Value, src1: Value) -> None:
        dst.set_as(function("std::min", src0, src1))

    def scalar_max(self, dst: scalars.Scalar, src0: Value, src1: Value) -> None:
        dst.set_as(function("std::max", src0, src1))

    def scalar_abs(self, dst: scalars.Scalar, src: Value) -> None:
        dst.set_as(function("std::abs", src))

    def scalar_sqrt(self, dst: scalars.Scalar, src: Value) -> None:
        dst.set_as(function("std::sqrt", function("std::abs", src), kind=dst.kind))

    def scalar_conv(self, round_mode: str, dst: scalars.Scalar, src: Value) -> None:
        if dst.kind.is_float and round_mode in ("", "none"):
            dst.set_as(src)
        elif not dst.kind.is_float and round_mode in _SCALAR_ROUNDINGS:
            dst.set_as(function(_SCALAR_ROUNDINGS[round_mode], src, kind=dst.kind))
        else:
            modes = "none" if dst.kind.is_float else ", ".join(_SCALAR_ROUNDINGS)
            raise BuildError(f"scalar_conv to {dst.dtype} rounds by {modes}, not '{round_mode}'")

    # Synchronisation

    def _flag(self, call: str, pipe: str, trigger_pipe: str, event_id: Value) -> None:
        event = index_code(self.program, event_id)
        self.program.emit(f"core.{call}({_pipe(pipe)}, {_pipe(trigger_pipe)}, {event});")

    def set_flag(self, pipe: str, trigger_pipe: str, event_id: Value) -> None:
        self._flag("set_flag", pipe, trigger_pipe, event_id)

    def wait_flag(self, pipe: str, trigger_pipe: str, event_id: Value) -> None:
        self._flag("wait_flag", pipe, trigger_pipe, event_id)

    def pipe_barrier(self, pipe: str) -> None:
        self.program.emit(f"core.pipe_barrier({_pipe(pipe)});")

    def block_barrier(self, sync_workspace: tensors.Tensor) -> None:
        self.program.emit("core.block_barrier();")

    def set_atomic_add(self, mode: int | str = 0) -> None:
        if isinstance(mode, int) and not 0 <= mode < len(_ATOMIC_MODES):
            raise BuildError(f"set_atomic_add takes a mode from 0 to 5, not {mode}")
        name = _ATOMIC_MODES[mode] if isinstance(mode, int) else dtype_named(mode).short
        self.program.emit(f"core.set_atomic_add(Atomic::{name});")
