"""The instructions of the vector unit. Each `vec_` spelling is one without its block strides."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tiksim.tik.calls import Calls, Mask, require_default
from tiksim.tik.expressions import Value
from tiksim.tik.program import BuildError
from tiksim.tik.tensors import Tensor, scope_ubuf

Method = Callable[..., None]

_ROUNDINGS = {
    "": "none",
    "none": "none",
    "round": "round",
    "floor": "floor",
    "ceil": "ceil",
    "ceiling": "ceil",
    "away-zero": "away_zero",
    "to-zero": "to_zero",
    "odd": "odd",
}


class CompareMask:
    """What TIK hands out for the one compare-mask register."""


def _two_sources(name: str) -> tuple[Method, Method]:
    def full(
        self: Vector,
        mask: Mask,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: Value,
        dst_blk_stride: Value,
        src0_blk_stride: Value,
        src1_blk_stride: Value,
        dst_rep_stride: Value,
        src0_rep_stride: Value,
        src1_rep_stride: Value,
        stride_unit: int = 0,
    ) -> None:
        require_default(name, stride_unit=stride_unit)
        self._call(
            name,
            *self._in_ub(dst=dst, src0=src0, src1=src1),
            mask=self._mask(mask),
            repeat=repeat_times,
            dst_blk=dst_blk_stride,
            src0_blk=src0_blk_stride,
            src1_blk=src1_blk_stride,
            dst_rep=dst_rep_stride,
            src0_rep=src0_rep_stride,
            src1_rep=src1_rep_stride,
        )

    def short(
        self: Vector,
        mask: Mask,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value,
        src0_rep_stride: Value,
        src1_rep_stride: Value,
    ) -> None:
        strides = dst_rep_stride, src0_rep_stride, src1_rep_stride
        full(self, mask, dst, src0, src1, repeat_times, 1, 1, 1, *strides)

    return _named(name, full), _named(f"vec_{name[1:]}", short)


def _one_source(name: str) -> tuple[Method, Method]:
    def full(
        self: Vector,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        repeat_times: Value,
        dst_blk_stride: Value,
        src_blk_stride: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
        stride_unit: int = 0,
    ) -> None:
        require_default(name, stride_unit=stride_unit)
        strides = dst_blk_stride, src_blk_stride, dst_rep_stride, src_rep_stride
        self._unary(name, self._in_ub(dst=dst, src=src), mask, repeat_times, strides)

    def short(
        self: Vector,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
    ) -> None:
        full(self, mask, dst, src, repeat_times, 1, 1, dst_rep_stride, src_rep_stride)

    return _named(name, full), _named(f"vec_{name[1:]}", short)


def _with_scalar(name: str) -> tuple[Method, Method]:
    def full(
        self: Vector,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        scalar: Value,
        repeat_times: Value,
        dst_blk_stride: Value,
        src_blk_stride: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
        stride_unit: int = 0,
        mask_mode: str = "normal",
    ) -> None:
        require_default(name, stride_unit=stride_unit, mask_mode=mask_mode)
        strides = dst_blk_stride, src_blk_stride, dst_rep_stride, src_rep_stride
        operands = [*self._in_ub(dst=dst, src=src), self._number(scalar)]
        self._unary(name, operands, mask, repeat_times, strides)

    def short(
        self: Vector,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        scalar: Value,
        repeat_times: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
    ) -> None:
        full(self, mask, dst, src, scalar, repeat_times, 1, 1, dst_rep_stride, src_rep_stride)

    return _named(name, full), _named(f"vec_{name[1:]}", short)


def _reduction(name: str) -> Method:
    def reduce(
        self: Vector,
        mask: Mask,
        dst: Tensor,
        src: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value,
        src_blk_stride: Value,
        src_rep_stride: Value,
        stride_unit: int = 0,
    ) -> None:
        require_default(name, stride_unit=stride_unit)
        self._call(
            name,
            *self._in_ub(dst=dst, src=src),
            mask=self._mask(mask),
            repeat=repeat_times,
            dst_rep=dst_rep_stride,
            src_blk=src_blk_stride,
            src_rep=src_rep_stride,
        )

    return _named(name, reduce)


def _comparison(how: str) -> tuple[Callable[..., CompareMask], Method, Method]:
    def to_register(
        self: Vector, mask: Mask, src0: Tensor, src1: Tensor, src0_stride: Value, src1_stride: Value
    ) -> CompareMask:
        operands = f"Compare::{how}", *self._in_ub(src0=src0, src1=src1)
        self._call(
            "vcmp", *operands, mask=self._mask(mask), src0_blk=src0_stride, src1_blk=src1_stride
        )
        return CompareMask()

    def full(
        self: Vector,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: Value,
        src0_blk_stride: Value,
        src1_blk_stride: Value,
        src0_rep_stride: Value,
        src1_rep_stride: Value,
    ) -> None:
        self._call(
            "vcmpv",
            f"Compare::{how}",
            *self._in_ub(dst=dst, src0=src0, src1=src1),
            repeat=repeat_times,
            src0_blk=src0_blk_stride,
            src1_blk=src1_blk_stride,
            src0_rep=src0_rep_stride,
            src1_rep=src1_rep_stride,
        )

    def short(
        self: Vector,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: Value,
        src0_rep_stride: Value,
        src1_rep_stride: Value,
    ) -> None:
        full(self, dst, src0, src1, repeat_times, 1, 1, src0_rep_stride, src1_rep_stride)

    return to_register, _named(f"vcmpv_{how}", full), _named(f"vec_cmpv_{how}", short)


def _named(name: str, method: Method) -> Method:
    """Python's message about a missing argument then names the instruction."""
    method.__name__ = method.__qualname__ = name
    return method


class Vector(Calls):
    def _in_ub(self, **tensors: Tensor) -> list[str]:
        return [self._src(role, tensor, scope_ubuf) for role, tensor in tensors.items()]

    def _unary(
        self,
        name: str,
        operands: Sequence[str],
        mask: Mask,
        repeat: Value,
        strides: Sequence[Value],
    ) -> None:
        fields = dict(zip(("dst_blk", "src_blk", "dst_rep", "src_rep"), strides))
        self._call(name, *operands, mask=self._mask(mask), repeat=repeat, **fields)

    vadd, vec_add = _two_sources("vadd")
    vsub, vec_sub = _two_sources("vsub")
    vmul, vec_mul = _two_sources("vmul")
    vdiv, vec_div = _two_sources("vdiv")
    vmax, vec_max = _two_sources("vmax")
    vmin, vec_min = _two_sources("vmin")
    vand, vec_and = _two_sources("vand")
    vor, vec_or = _two_sources("vor")
    vmla, vec_mla = _two_sources("vmla")
    vmadd, vec_madd = _two_sources("vmadd")
    _select, _ = _two_sources("vsel")

    vexp, vec_exp = _one_source("vexp")
    vln, vec_ln = _one_source("vln")
    vrec, vec_rec = _one_source("vrec")
    vsqrt, vec_sqrt = _one_source("vsqrt")
    vrsqrt, vec_rsqrt = _one_source("vrsqrt")
    vabs, vec_abs = _one_source("vabs")
    vrelu, vec_relu = _one_source("vrelu")
    vnot, vec_not = _one_source("vnot")

    vadds, vec_adds = _with_scalar("vadds")
    vmuls, vec_muls = _with_scalar("vmuls")
    vaxpy, vec_axpy = _with_scalar("vaxpy")

    vcadd, vcmax, vcmin = map(_reduction, ("vcadd", "vcmax", "vcmin"))
    vcgadd, vcgmax, vcgmin, vcpadd = map(_reduction, ("vcgadd", "vcgmax", "vcgmin", "vcpadd"))

    vcmp_lt, vcmpv_lt, vec_cmpv_lt = _comparison("lt")
    vcmp_le, vcmpv_le, vec_cmpv_le = _comparison("le")
    vcmp_gt, vcmpv_gt, vec_cmpv_gt = _comparison("gt")
    vcmp_ge, vcmpv_ge, vec_cmpv_ge = _comparison("ge")
    vcmp_eq, vcmpv_eq, vec_cmpv_eq = _comparison("eq")
    vcmp_ne, vcmpv_ne, vec_cmpv_ne = _comparison("ne")

    def vector_dup(
        self,
        mask: Mask,
        dst: Tensor,
        scalar: Value,
        repeat_times: Value,
        dst_blk_stride: Value,
        dst_rep_stride: Value,
        stride_unit: int = 0,
        mask_mode: str = "normal",
    ) -> None:
        require_default("vector_dup", stride_unit=stride_unit, mask_mode=mask_mode)
        self._call(
            "vector_dup",
            *self._in_ub(dst=dst),
            self._number(scalar),
            mask=self._mask(mask),
            repeat=repeat_times,
            dst_blk=dst_blk_stride,
            dst_rep=dst_rep_stride,
        )

    def vec_dup(
        self, mask: Mask, dst: Tensor, scalar: Value, repeat_times: Value, dst_rep_stride: Value
    ) -> None:
        self.vector_dup(mask, dst, scalar, repeat_times, 1, dst_rep_stride)

    def vconv(
        self,
        mask: Mask,
        round_mode: str,
        dst: Tensor,
        src: Tensor,
        repeat_times: Value,
        dst_blk_stride: Value,
        src_blk_stride: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
        deqscale: Value | None = None,
        ldst_high_half: bool = False,
        stride_unit: int = 0,
    ) -> None:
        require_default("vconv", ldst_high_half=ldst_high_half, stride_unit=stride_unit)
        if round_mode not in _ROUNDINGS:
            raise BuildError(f"there is no round_mode {round_mode!r}. Accepted: {list(_ROUNDINGS)}")
        self._call(
            "vconv",
            *self._in_ub(dst=dst, src=src),
            mask=self._mask(mask),
            round_mode=f"Round::{_ROUNDINGS[round_mode]}",
            repeat=repeat_times,
            dst_blk=dst_blk_stride,
            src_blk=src_blk_stride,
            dst_rep=dst_rep_stride,
            src_rep=src_rep_stride,
            deqscale=self._scale(deqscale),
        )

    def vec_conv(
        self,
        mask: Mask,
        round_mode: str,
        dst: Tensor,
        src: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
        deqscale: Value | None = None,
        ldst_high_half: bool = False,
    ) -> None:
        strides = 1, 1, dst_rep_stride, src_rep_stride
        self.vconv(mask, round_mode, dst, src, repeat_times, *strides, deqscale, ldst_high_half)

    def mov_tensor_to_cmpmask(self, src: Tensor) -> CompareMask:
        self._call("mov_tensor_to_cmpmask", *self._in_ub(src=src))
        return CompareMask()

    def mov_cmpmask_to_tensor(self, dst: Tensor, src_cmpmask: CompareMask) -> None:
        self._call("mov_cmpmask_to_tensor", *self._in_ub(dst=dst))

    def vsel(
        self,
        mask: Mask,
        mode: int,
        dst: Tensor,
        sel: Tensor | CompareMask,
        src0: Tensor,
        src1: Tensor,
        repeat_times: Value,
        dst_blk_stride: Value,
        src0_blk_stride: Value,
        src1_blk_stride: Value,
        dst_rep_stride: Value = 0,
        src0_rep_stride: Value = 0,
        src1_rep_stride: Value = 0,
    ) -> None:
        if mode != 0:
            raise BuildError(
                f"mode {mode} of vsel and vec_sel needs a 310P, which tiksim does not model. Use "
                "mode 0, a repeat at a time"
            )
        if isinstance(sel, Tensor):
            self.mov_tensor_to_cmpmask(sel)
        blocks = dst_blk_stride, src0_blk_stride, src1_blk_stride
        repeats = dst_rep_stride, src0_rep_stride, src1_rep_stride
        self._select(mask, dst, src0, src1, repeat_times, *blocks, *repeats)

    def vec_sel(
        self,
        mask: Mask,
        mode: int,
        dst: Tensor,
        sel: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: Value,
        dst_rep_stride: Value = 0,
        src0_rep_stride: Value = 0,
        src1_rep_stride: Value = 0,
    ) -> None:
        strides = 1, 1, 1, dst_rep_stride, src0_rep_stride, src1_rep_stride
        self.vsel(mask, mode, dst, sel, src0, src1, repeat_times, *strides)

    def vtranspose(self, dst: Tensor, src: Tensor) -> None:
        self._call("vtranspose", *self._in_ub(dst=dst, src=src))

    def vnchwconv(
        self,
        dst_high_half: Value,
        src_high_half: Value,
        dst_list: Sequence[Tensor],
        src_list: Sequence[Tensor],
        repeat_times: Value,
        dst_rep_stride: Value,
        src_rep_stride: Value,
    ) -> None:
        lists = []
        for role, blocks in (("dst_list", dst_list), ("src_list", src_list)):
            if len(blocks) != 16:
                raise BuildError(f"{role} holds 16 tensors, not {len(blocks)}")
            lists.append(f"{{{', '.join(self._src(role, each, scope_ubuf) for each in blocks)}}}")
        self._call(
            "vnchwconv",
            *lists,
            dst_high_half=self._truth(dst_high_half),
            src_high_half=self._truth(src_high_half),
            repeat=repeat_times,
            dst_rep=dst_rep_stride,
            src_rep=src_rep_stride,
        )

    vec_trans_scatter = vnchwconv
