"""Python TIK built in this interpreter, against numpy and hand-worked values."""

import inspect
import sys
import types

import numpy as np
import pytest

import tiksim
from tiksim import tik


def next_line():
    return inspect.currentframe().f_back.f_lineno + 1


def integers(*shape, dtype=np.float16):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def load(t, name, array, scope=tik.scope_ubuf):
    gm = t.Tensor(array.dtype.name, array.shape, tik.scope_gm, name)
    local = t.Tensor(array.dtype.name, array.shape, scope, name + "_local")
    t.data_move(local, gm, 0, 1, array.nbytes // 32, 0, 0)
    return gm, local


def store(t, name, local):
    gm = t.Tensor(local.dtype, local.shape, tik.scope_gm, name)
    t.data_move(gm, local, 0, 1, local.size * np.dtype(local.dtype).itemsize // 32, 0, 0)
    return gm


def test_scalars_follow_tiks_arithmetic_and_control_flow():
    t = tik.Tik()
    given = t.InputScalar("int32", "given")
    table_gm, table = load(t, "table", np.zeros(16, np.uint16))
    results = t.Tensor("int64", (16,), tik.scope_ubuf, "results")
    small, unsigned = t.Scalar("uint16", init_value=table[1]), t.Scalar("uint32", init_value=1)
    lazy = small + 1
    small.set_as(65535)
    total, branch, rounded = t.Scalar(init_value=0), t.Scalar(), t.Scalar("int32")
    with t.for_range(2, 100) as i:
        with t.if_scope(tik.any(i == 3, i == 5)):
            t.tik_continue()
        with t.if_scope(i > 6):
            t.tik_break()
        total.set_as(total + i)
    with t.if_scope(table[0] != 0):
        branch.set_as(1)
    with t.elif_scope(table[1] == 300):
        branch.set_as(2)
    with t.else_scope():
        branch.set_as(3)
    t.scalar_conv("round", rounded, given * 1.5)
    array = t.ScalarArray("int32", 3, init_value=[10, 20, 30])
    wide = t.Tensor("uint8", (301, 256), tik.scope_ubuf, "wide")
    wide[300 * 256] = 9
    expected = [
        (given // 2, -3),
        (given / 2, -3),
        (given % 4, -3),
        (lazy, 0),
        (given + unsigned, 2**32 - 6),
        (given >> 1, -4),
        (given * 2**29, 2**29),
        (np.int64(3) * given, -21),
        (~small, 0),
        (total, 12),
        (branch, 2),
        (rounded, -10),
        (array[branch], 30),
        (wide[t.Scalar("uint16", init_value=table[1]), 0], 9),
        (table.reinterpret_cast_to("uint8")[3], 1),
        (table[2].reinterpret_cast_to("int32"), 5),
    ]
    for at, (value, _) in enumerate(expected):
        results[at] = value
    t.BuildCCE("scalars", table_gm, store(t, "y", results), flowtable=[given])
    (y,) = t.tikdb.start_debug({"table": np.array([0, 300, 5] + [0] * 13, "u2"), "given": -7})
    assert y.tolist() == [value for _, value in expected]


def fractals(matrix):
    """[K1, rows rounded up to 16, K0]"""
    padded = np.pad(matrix, ((0, -len(matrix) % 16), (0, 0)))
    return padded.reshape(len(padded), -1, 32 // matrix.itemsize).transpose(1, 0, 2).copy()


@pytest.mark.parametrize(
    "m, k, n, dtype", [(40, 528, 272, np.float16), (1, 64, 32, np.int8), (1040, 32, 32, np.float16)]
)
def test_matmul_tiles_accumulates_and_adds_a_bias(m, k, n, dtype):
    a, b = integers(m, k, dtype=dtype), integers(n, k, dtype=dtype)
    bias = integers(n, dtype=np.int32 if dtype == np.int8 else np.float32)
    feed = {"a": fractals(a), "b": fractals(b), "bias": bias}
    t = tik.Tik()
    gm, (a_l1, b_l1, bias_l1) = zip(*(load(t, *each, tik.scope_cbuf) for each in feed.items()))
    sums = t.Tensor(bias.dtype.name, (n // 16, m + -m % 16, 16), tik.scope_cbuf_out, "sums")
    c = t.Tensor(bias.dtype.name, (n // 16, m, 16), tik.scope_gm, "c")
    t.matmul(sums, a_l1, b_l1, m, k, n, bias=bias_l1)
    t.matmul(sums, a_l1, b_l1, m, k, n, init_l1out=False)
    t.fixpipe(c, sums, n // 16, 2 * m, 0, 0, {"bias": bias_l1})
    t.BuildCCE("product", gm, c)
    result = tiksim.run(t, inputs=feed)
    assert result.findings == []
    expected = 2 * (a.astype(float) @ b.astype(float).T + bias)
    np.testing.assert_array_equal(result.outputs["c"].transpose(1, 0, 2).reshape(m, n), expected)


def test_the_diagonal_tiles_of_a_square_product_are_read_without_a_warning():
    x = integers(32, 16)
    t = tik.Tik()
    x_gm, x_l1 = load(t, "x", x, tik.scope_cbuf)
    square = t.Tensor("float32", (2, 32, 16), tik.scope_cbuf_out, "square")
    diagonal = t.Tensor("float16", (32, 16), tik.scope_ubuf, "diagonal")
    t.matmul(square, x_l1, x_l1, 32, 16, 32)
    t.data_move(diagonal, square, 0, 2, 1, 2, 0, 1)
    t.BuildCCE("norms", [x_gm], [store(t, "y", diagonal)])
    result = tiksim.run(t, inputs={"x": x})
    assert result.findings == []
    np.testing.assert_array_equal(result.outputs["y"], [*x[:16] @ x[:16].T, *x[16:] @ x[16:].T])


def test_select_transposes_and_precise_reciprocals():
    x = np.arange(1, 513).astype(np.float16).reshape(2, 16, 16)
    t = tik.Tik()
    x_gm, x_ub = load(t, "x", x)
    names = ("chosen", "turned", "reciprocal", "root", "work")
    chosen, turned, reciprocal, root, work = (
        t.Tensor("float16", x.shape, tik.scope_ubuf, name) for name in names
    )
    bits = t.Tensor("uint8", (64,), tik.scope_ubuf, "bits")
    t.vec_trans(turned, x_ub, 2, 1, 1)
    t.vec_cmpv_gt(bits, x_ub, turned, 4, 8, 8)
    for i in range(4):  # Every other selector is aligned to only 16 B.
        t.vec_sel(128, 0, chosen[128 * i], bits[16 * i], x_ub[128 * i], turned[128 * i], 1)
    t.vec_rec_high_preci(128, reciprocal, x_ub, work, 4, 8, 8)
    t.vec_rsqrt_high_preci(128, root, x_ub, work, 4, 8, 8)
    t.BuildCCE("mix", [x_gm], [store(t, "y", each) for each in (chosen, reciprocal, root)])
    larger, inverse, inverse_root = t.tikdb.start_debug({"x": x})
    np.testing.assert_array_equal(larger, np.maximum(x, x.transpose(0, 2, 1)))
    np.testing.assert_allclose(inverse, 1 / x.astype(float), rtol=1.2e-3)
    np.testing.assert_allclose(inverse_root, x.astype(float) ** -0.5, rtol=1.2e-3)


def test_findings_name_python_lines_and_an_overrun_keeps_its_values():
    t = tik.Tik()
    x = t.Tensor("float16", (32,), tik.scope_gm, "x")
    tile = t.Tensor("float16", (32,), tik.scope_ubuf, "tile")
    overrun = next_line()
    t.data_move(tile, x[8], 0, 1, 2, 0, 0)
    with t.new_stmt_scope(disable_sync=True):
        writes = next_line()
        t.vec_muls(16, tile, tile, 2, 1, 8, 8)
        y = t.Tensor("float16", (32,), tik.scope_gm, "y")
        reads = next_line()
        t.data_move(y, tile, 0, 1, 2, 0, 0)
    t.BuildCCE("wrong", [x], [y])
    result = tiksim.run(t, inputs={"x": np.arange(32, dtype=np.float16)})
    found = [(f.kind, [(at.file, at.line) for at in f.locations]) for f in result.findings]
    assert found == [
        ("out_of_bounds", [(__file__, overrun)]),
        ("race", [(__file__, writes), (__file__, reads)]),
    ]
    assert 'set_flag("PIPE_V", "PIPE_MTE3", id)' in result.findings[1].message
    assert result.outputs["y"][:24].tolist() == [*range(16, 48, 2), *range(24, 32)]
    with pytest.raises(tiksim.KernelError, match="out_of_bounds"):
        t.tikdb.start_debug({"x": np.zeros(32, np.float16)})


def test_start_debug_only_warns_of_a_partly_written_output():
    t = tik.Tik()
    flag = t.Tensor("uint16", (16,), tik.scope_ubuf, 'a "flag"\\')
    flag[0] = 1
    declared = next_line()
    y = t.Tensor("uint16", (32,), tik.scope_gm, "y")
    t.data_move(y, flag, 0, 1, 1, 0, 0)
    t.BuildCCE("flag", [], y)
    with pytest.warns(UserWarning) as caught:
        assert t.tikdb.start_debug({})[0][0] == 1
    copied, unwritten = (str(warning.message) for warning in caught)
    assert 'a "flag"\\' in copied
    assert "never written" in unwritten and f"{__file__}:{declared}" in unwritten


def test_the_length_of_a_slice_is_an_int_wherever_it_starts():
    t = tik.Tik()
    tensor, i = t.Tensor("float16", (4, 512), tik.scope_ubuf, "x"), t.Scalar("uint32")
    assert tensor[i * 64 : (i + 1) * 64].shape == [64]
    assert tensor[i, 64:].shape == [1, 448]
    assert tensor.reinterpret_cast_to("float32").shape == [4, 256]


def out_of_scope(t, ub):
    with t.new_stmt_scope():
        inner = t.Tensor("float16", (128,), tik.scope_ubuf, "inner")
    t.vec_abs(128, ub, inner, 1, 8, 8)


@pytest.mark.parametrize(
    "mistake, says",
    [
        (out_of_scope, "'inner' is used outside the scope"),
        (lambda t, ub: t.h_add, "does not provide h_add"),
        (lambda t, ub: t.conv2d, "does not provide conv2d"),
        (lambda t, ub: t.vgather, "vgather needs a 310P"),
        (lambda t, ub: t.vec_sel(128, 2, ub, ub, ub, ub, 1), "needs a 310P"),
        (lambda t, ub: t.datamove, "did you mean data_move"),
        (lambda t, ub: bool(t.Scalar() > 1), "Use if_scope"),
        (lambda t, ub: t.Scalar("float16") > 1, "cannot compare float16"),
        (lambda t, ub: ub[0, 0, 0], "has 2 axes"),
        (lambda t, ub: t.mmad(ub, ub, ub, 16, 16, 16, 0), "must be in L0C, but 'ub' is in UB"),
        (lambda t, ub: t.else_scope(), "straight after an if_scope"),
        (lambda t, ub: t.for_range(0, 8, block_num=2).__enter__(), "from 0 to 2"),
    ],
)
def test_a_mistake_is_named(mistake, says):
    t = tik.Tik()
    with pytest.raises(tik.BuildError, match=says):
        mistake(t, t.Tensor("float16", (2, 128), tik.scope_ubuf, "ub"))


def test_stand_ins_come_and_go_and_the_users_chip_wins(monkeypatch):
    real = types.ModuleType("mindspore")
    monkeypatch.setitem(sys.modules, "mindspore", real)
    with tik.stand_ins(chip="310"):
        import mindspore
        import tbe.common.platform as platform
        from te import tik as their_tik

        platform.set_current_compile_soc_info("Ascend910")
        assert mindspore is not real and their_tik is tik
        assert tik.Dprofile("v100", "cloud").get_unified_buffer_size() == 248 * 1024
        assert not platform.api_check_support("tik.vdiv", "float32")
    assert sys.modules["mindspore"] is real
    assert "te" not in sys.modules and "tbe.common" not in sys.modules
    assert tik.Dprofile().get_aicore_num() == 32
