"""The instructions that move data and drive the cube."""

from __future__ import annotations

from collections.abc import Sequence

from tiksim.tik.calls import Calls, require_default
from tiksim.tik.expressions import Value, settled
from tiksim.tik.program import BuildError
from tiksim.tik.scalars import index_code
from tiksim.tik.tensors import Tensor, scope_ca, scope_cb, scope_cbuf, scope_cc, scope_ubuf

_BLOCK_MODES = {"": "matrix", "m": "matrix", "v": "vector"}


class Moves(Calls):
    def data_move(
        self,
        dst: Tensor,
        src: Tensor,
        sid: Value,
        nburst: Value,
        burst: Value,
        src_stride: Value,
        dst_stride: Value,
        *conversion: object,
    ) -> None:
        operands = self._dst(dst), self._src("src", src)
        if dst.dtype != src.dtype and scope_cc in (dst.scope, src.scope):
            self.tensor_mov(dst, src, "m", nburst, burst, dst_stride, src_stride)
            return
        self._call(
            "data_move",
            *operands,
            sid=sid,
            nburst=nburst,
            burst=burst,
            src_stride=src_stride,
            dst_stride=dst_stride,
        )

    def tensor_mov(
        self,
        dst: Tensor,
        src: Tensor,
        block_mode: str,
        nburst: Value,
        burst_len: Value,
        dst_stride: Value,
        src_stride: Value,
        deqscale: Value | None = None,
        sid_store_mode: int = 0,
        relu: bool = False,
        pad_mode: int | None = None,
        pad_value: Value | None = None,
    ) -> None:
        require_default("tensor_mov", pad_mode=pad_mode)
        if block_mode not in _BLOCK_MODES:
            raise BuildError(f"tensor_mov takes the block_mode '', 'm' or 'v', not {block_mode!r}")
        operands = self._dst(dst), self._src("src", src)
        table = deqscale if isinstance(deqscale, Tensor) else None
        self._call(
            "tensor_mov",
            *operands,
            # Away from L0C there are no tiles, and every mode counts blocks.
            block_mode=f"BlockMode::{_BLOCK_MODES[block_mode]}"
            if scope_cc in (dst.scope, src.scope)
            else None,
            nburst=nburst,
            burst_len=burst_len,
            dst_stride=dst_stride,
            src_stride=src_stride,
            deqscale=None if table is not None else self._scale(deqscale),
            deq_tensor=None if table is None else self._src("deqscale", table),
            relu=self._truth(relu),
        )

    def broadcast_ub_to_l0c(
        self,
        dst: Tensor,
        src: Tensor,
        nburst: Value,
        burst_len: Value,
        src_gap: Value = 0,
        dst_gap: Value = 0,
    ) -> None:
        if not isinstance(bursts := settled(nburst), int) or bursts > 1:
            require_default("broadcast_ub_to_l0c", src_gap=src_gap, dst_gap=dst_gap)
        self._call(
            "tensor_mov",
            self._dst(dst, scope_cc),
            self._src("src", src, scope_ubuf),
            block_mode="BlockMode::broadcast",
            burst_len=bursts * settled(burst_len),
        )

    def load2dv1(
        self,
        dst: Tensor,
        src: Tensor,
        index: Value,
        repeat_times: Value,
        src_stride: Value,
        sid: Value,
        if_transpose: Value = False,
        addr_mode: str | int | None = None,
    ) -> None:
        self._call(
            "load2d",
            self._dst(dst),
            self._src("src", src),
            index=index,
            repeat=repeat_times,
            src_stride=src_stride,
            sid=sid,
            if_transpose=self._truth(if_transpose),
            addr_mode="AddrMode::dec" if addr_mode in ("dec", 1) else None,
        )

    def load3dv1(
        self,
        dst: Tensor,
        src: Tensor,
        pad: Sequence[Value],
        l1_h: Value,
        l1_w: Value,
        c1_index: Value,
        fetch_filter_w: Value,
        fetch_filter_h: Value,
        left_top_w: Value,
        left_top_h: Value,
        stride_w: Value,
        stride_h: Value,
        filter_w: Value,
        filter_h: Value,
        dilation_filter_w: Value,
        dilation_filter_h: Value,
        jump_offset: Value,
        repeat_mode: Value,
        repeat_time: Value,
        _csize: int = 0,
        pad_value: Value = 0,
    ) -> None:
        require_default("load3dv1", _csize=_csize)
        if len(pad) != 4:
            raise BuildError(f"pad is [left, right, top, bottom], not {len(pad)} numbers")
        self._call(
            "load3d",
            self._dst(dst),
            self._src("src", src, scope_cbuf),
            pad=f"{{{', '.join(index_code(self.program, side) for side in pad)}}}",
            l1_h=l1_h,
            l1_w=l1_w,
            c1_index=c1_index,
            fetch_filter_w=fetch_filter_w,
            fetch_filter_h=fetch_filter_h,
            left_top_w=left_top_w,
            left_top_h=left_top_h,
            stride_w=stride_w,
            stride_h=stride_h,
            filter_w=filter_w,
            filter_h=filter_h,
            dilation_filter_w=dilation_filter_w,
            dilation_filter_h=dilation_filter_h,
            jump_offset=jump_offset,
            repeat_mode=repeat_mode,
            repeat=repeat_time,
            pad_value=self._number(pad_value),
        )

    def mmad(
        self,
        dst_fm: Tensor,
        src_fm: Tensor,
        src_filter: Tensor,
        matrix_m: Value,
        matrix_k: Value,
        matrix_n: Value,
        is_bias: Value,
    ) -> None:
        self._call(
            "mmad",
            self._dst(dst_fm, scope_cc),
            self._src("the left operand", src_fm, scope_ca),
            self._src("the right operand", src_filter, scope_cb),
            m=matrix_m,
            k=matrix_k,
            n=matrix_n,
            accumulate=self._truth(is_bias),
        )
