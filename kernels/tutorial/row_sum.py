"""The sum of each row of an f16 matrix, in Python TIK. See docs/python-tik.md."""

from typing import Any

from tbe import tik

ROWS_PER_TILE = 16  # Their sums fill one 32 B block, so no two blocks write the same one.
LANES = 128


def row_sum(
    x: dict[str, Any], y: dict[str, Any], thread_num: int = 2, kernel_name: str = "row_sum"
) -> Any:
    rows, cols = x["shape"]
    if rows % (2 * ROWS_PER_TILE) or cols % LANES:
        raise ValueError(f"x must have a multiple of 32 rows and 128 columns, not {rows} x {cols}")

    t = tik.Tik()
    x_gm = t.Tensor("float16", (rows, cols), tik.scope_gm, "x")
    y_gm = t.Tensor("float16", (rows,), tik.scope_gm, "y")
    pitch = cols // 16  # From one row to the next, in blocks.
    tiles = rows // ROWS_PER_TILE // 2  # For each block.
    with t.for_range(0, 2, block_num=2) as block, t.for_range(0, tiles, thread_num=thread_num) as i:
        first = (2 * i + block) * ROWS_PER_TILE
        tile = t.Tensor("float16", (ROWS_PER_TILE, cols), tik.scope_ubuf, "tile")
        sums = t.Tensor("float16", (ROWS_PER_TILE,), tik.scope_ubuf, "sums")
        t.data_move(tile, x_gm[first, 0], 0, 1, ROWS_PER_TILE * pitch, 0, 0)
        for col in range(LANES, cols, LANES):
            t.vec_add(LANES, tile, tile, tile[0, col], ROWS_PER_TILE, pitch, pitch, pitch)
        t.vcadd(LANES, sums, tile, ROWS_PER_TILE, 1, 1, pitch)
        t.data_move(y_gm[first], sums, 0, 1, 1, 0, 0)
    t.BuildCCE(kernel_name, inputs=[x_gm], outputs=[y_gm])
    return t
