"""Calls that stand for several instructions. The vendor's are not public, so these are ours."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tiksim.tik.calls import Mask
from tiksim.tik.expressions import Value, all_of, larger, negate, settled, smaller
from tiksim.tik.moves import Moves
from tiksim.tik.program import BuildError
from tiksim.tik.tensors import Tensor, scope_ca, scope_cb, scope_cbuf, scope_cc, scope_ubuf
from tiksim.tik.vector import Vector

_BLOCK = 32  # bytes
_ROWS = 16  # of a fractal, which has one block in each
_TILE = 256  # elements of a fractal in L0C
_WIDEST_PRODUCT = 16  # fractals
_ROWS_PER_DRAIN = 128


def _ceil_div(count: Any, unit: Any) -> Any:
    return (count + unit - 1) // unit


class Macros(Moves, Vector):
    def vec_reduce_add(
        self,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        work_tensor: Tensor,
        repeat_times: Value,
        src_rep_stride: Value,
    ) -> None:
        operands = self._in_ub(dst=dst, src=src, work_tensor=work_tensor)
        fields = {"mask": self._mask(mask), "repeat": repeat_times, "src_rep": src_rep_stride}
        self._call("vec_reduce_add", *operands, **fields)

    def vec_rec_high_preci(
        self,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        work_tensor: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
    ) -> None:
        """vrec, and two Newton steps: y = y (2 - x y)."""
        work = work_tensor.reinterpret_cast_to(src.dtype)
        repeat, y, x = repeat_times, dst_rep_stride, src_rep_stride
        self._require_apart("vec_rec_high_preci", dst, src)
        self.vec_rec(mask, dst, src, repeat, y, x)
        for _ in range(2):
            self.vec_mul(mask, work, src, dst, repeat, x, x, y)
            self.vec_muls(mask, work, work, -1, repeat, x, x)
            self.vec_adds(mask, work, work, 2, repeat, x, x)
            self.vec_mul(mask, dst, dst, work, repeat, y, y, x)

    def vec_rsqrt_high_preci(
        self,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        work_tensor: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
    ) -> None:
        """vrsqrt, and two Newton steps: y = y (1.5 - 0.5 x y y)."""
        work = work_tensor.reinterpret_cast_to(src.dtype)
        repeat, y, x = repeat_times, dst_rep_stride, src_rep_stride
        self._require_apart("vec_rsqrt_high_preci", dst, src)
        self.vec_rsqrt(mask, dst, src, repeat, y, x)
        for _ in range(2):
            self.vec_mul(mask, work, src, dst, repeat, x, x, y)
            self.vec_mul(mask, work, work, dst, repeat, x, x, y)
            self.vec_muls(mask, work, work, -0.5, repeat, x, x)
            self.vec_adds(mask, work, work, 1.5, repeat, x, x)
            self.vec_mul(mask, dst, dst, work, repeat, y, y, x)

    def _require_apart(self, call: str, dst: Tensor, src: Tensor) -> None:
        if len(set(self._in_ub(dst=dst, src=src))) == 1:
            raise BuildError(f"{call} reads src again after it writes dst, so the two must differ")

    def vec_trans(
        self,
        dst: Tensor,
        src: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
    ) -> None:
        with self.for_range(0, repeat_times, "tile", dtype="int64") as i:
            self.vtranspose(dst[i * dst_rep_stride * _TILE], src[i * src_rep_stride * _TILE])

    def matmul(
        self,
        dst: Tensor,
        a: Tensor,
        b: Tensor,
        m: Value,
        k: Value,
        n: Value,
        init_l1out: Value = True,
        bias: Tensor | None = None,
    ) -> None:
        """dst [N1, M, 16] = a [K1, M, K0] x b [K1, N, K0] transposed. Tiles count fractals."""
        self._dst(dst, scope_cc), self._src("a", a, scope_cbuf), self._src("b", b, scope_cbuf)
        m, k, n = settled(m), settled(k), settled(n)
        k0 = _BLOCK // a.kind.size
        m1, k1, n1 = _ceil_div(m, _ROWS), _ceil_div(k, k0), _ceil_div(n, _ROWS)
        if bias is not None:
            with self.if_scope(init_l1out):
                self._start_with_bias(dst, bias, m1, n1)
        starts_empty = all_of(init_l1out, bias is None)

        # Two tiles take turns in L0A and L0B, within each copy of the loops around this call.
        l0_bytes = min(self.chip.bytes_in("l0a"), self.chip.bytes_in("l0b"))
        room = max(1, l0_bytes // (_ROWS * _BLOCK) // (2 * self.program.scope.copies))
        tall = smaller(m1, room)
        # mmad has no pitch, so it can write a part of the rows only within one column of fractals.
        wide = 1 if isinstance(m1, int) and m1 > room else smaller(n1, min(room, _WIDEST_PRODUCT))
        deep = smaller(k1, room // larger(tall, wide))
        down, along = _ceil_div(m1, tall), _ceil_div(k1, deep)

        steps = _ceil_div(n1, wide) * down * along
        with self.for_range(0, steps, "step", thread_num=2, dtype="int64") as step:
            left, top, near = (
                step // (along * down) * wide,
                step // along % down * tall,
                step % along * deep,
            )
            cols, rows, depth = (
                smaller(wide, n1 - left),
                smaller(tall, m1 - top),
                smaller(deep, k1 - near),
            )
            l0a = self.Tensor(a.dtype, (tall * deep, _ROWS, k0), scope_ca, "matmul_a")
            l0b = self.Tensor(b.dtype, (deep * wide, _ROWS, k0), scope_cb, "matmul_b")
            with self.for_range(0, rows, "row") as i:
                self.load2dv1(l0a[i * depth, 0, 0], a, near * m1 + top + i, depth, m1, 0)
            with self.if_scope(wide == n1):
                self.load2dv1(l0b, b, near * n1, depth * cols, 1, 0)
            with self.else_scope(), self.for_range(0, depth, "row") as i:
                self.load2dv1(l0b[i * cols, 0, 0], b, (near + i) * n1 + left, cols, 1, 0)
            self.mmad(
                dst[(left * m1 + top) * _TILE],
                l0a,
                l0b,
                larger(
                    2, smaller(rows * _ROWS, m - top * _ROWS)
                ),  # One row would mean GEMV's layout.
                smaller(depth * k0, k - near * k0),
                smaller(cols * _ROWS, n - left * _ROWS),
                negate(all_of(starts_empty, near == 0)),
            )

    def _bias_in_ub(self, bias: Tensor, n1: Any) -> Tensor:
        staged = self.Tensor(bias.dtype, (n1, _ROWS), scope_ubuf, "bias")
        self.data_move(staged, bias, 0, 1, n1 * _ROWS * bias.kind.size // _BLOCK, 0, 0)
        return staged

    def _start_with_bias(self, dst: Tensor, bias: Tensor, m1: Any, n1: Any) -> None:
        staged = self._bias_in_ub(bias, n1)
        with self.for_range(0, n1 * m1, "tile", dtype="int64") as i:
            self.broadcast_ub_to_l0c(dst[i * _TILE], staged[i // m1, 0], 1, 1)

    def fixpipe(
        self,
        dst: Tensor,
        src: Tensor,
        cburst_num: Value,
        burst_len: Value,
        dst_stride: Value,
        src_stride: Value,
        extend_params: Mapping[str, Any] | None = None,
    ) -> None:
        """L0C [N1, M, 16] to GM [N1, m, 16]. With no unit for it, it goes through UB."""
        options = {key: value for key, value in (extend_params or {}).items() if value is not None}
        if unknown := options.keys() - {"bias", "relu", "quantize_params"}:
            raise BuildError(f"fixpipe: tiksim does not provide '{min(unknown)}'")
        scale = options.get("quantize_params", {}).get("mode_param")
        groups = settled(cburst_num)
        m = settled(burst_len) * _BLOCK // (_ROWS * src.kind.size)
        row_blocks = _ROWS * dst.kind.size // _BLOCK
        src_pitch = (_ceil_div(m, _ROWS) + settled(src_stride)) * _TILE
        dst_pitch = m * _ROWS + settled(dst_stride) * _BLOCK // dst.kind.size
        parts = _ceil_div(m, _ROWS_PER_DRAIN)

        with self.new_stmt_scope():
            bias = self._bias_in_ub(options["bias"], groups) if "bias" in options else None
            with self.for_range(0, groups * parts, "part", thread_num=2, dtype="int64") as i:
                group, top = i // parts, i % parts * _ROWS_PER_DRAIN
                rows = smaller(m - top, _ROWS_PER_DRAIN)
                shape = (smaller(_ceil_div(m, _ROWS) * _ROWS, _ROWS_PER_DRAIN), _ROWS)
                result = self.Tensor(dst.dtype, shape, scope_ubuf, "fixpipe_result")
                drain = src[group * src_pitch + top * _ROWS], "m", 1, _ceil_div(rows, _ROWS), 0, 0
                if bias is None:
                    self.tensor_mov(result, *drain, scale, relu=options.get("relu", False))
                else:
                    converts, step = dst.dtype != src.dtype, _ROWS * src.kind.size // _BLOCK
                    sums = self.Tensor(src.dtype, shape, scope_ubuf, "sums") if converts else result
                    self.tensor_mov(sums, *drain)
                    self.vec_add(_ROWS, sums, sums, bias[group, 0], rows, step, step, 0)
                    if converts:
                        self.vec_conv(_ROWS, "", result, sums, rows, row_blocks, step, scale)
                to = dst[group * dst_pitch + top * _ROWS]
                self.data_move(to, result, 0, 1, rows * row_blocks, 0, 0)
