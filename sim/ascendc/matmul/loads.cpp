#include "ascendc/matmul/loads.hpp"

namespace tiksim::ascendc::matmul {
namespace {

using isa::elements_per_block;

constexpr Index kMaxStride = 65535;

Index bytes_for(Index elements, DType dtype) {
  return ceil_div(elements * kBlockBytes, elements_per_block(dtype));
}

/// A copy needs only the bytes, and cannot take 4-bit elements.
Operand as_moved(Operand operand) {
  if (operand.dtype == DType::i4) operand.dtype = DType::i8;
  return operand;
}

void load_squares(Core& core, const Operand& dst, const Stored& src, Index outers, Index ks,
                  const Call& at) {
  const Index side = elements_per_block(src.start.dtype);
  const Index fractals = side / kFractalRows;
  const Index across = ceil_div(outers, side);
  const Index deep = ceil_div(ks, side);
  if (dst.buffer() == Buffer::L0A) {
    for (Index i = 0; i < across; ++i) {
      core.issue(isa::Load2dTranspose{advanced(dst, i * fractals * deep * kFractalBytes),
                                      src.from(i * side, 0).start, 0, deep, 1, 0, deep - 1},
                 at);
    }
    return;
  }
  for (Index i = 0; i < deep; ++i) {
    core.issue(isa::Load2dTranspose{advanced(dst, i * fractals * across * kFractalBytes),
                                    src.from(0, i * side).start, 0, across, src.pitch / side,
                                    fractals - 1, 0},
               at);
  }
}

/// With N along its rows, B already has the fractals that L0B wants.
void load_fractals(Core& core, const Operand& dst, const Stored& src, Index outers, Index ks,
                   const Call& at) {
  const Index width = elements_per_block(src.start.dtype);
  Index across = ceil_div(outers, kFractalRows);
  Index deep = ceil_div(ks, width);
  if (across * kFractalRows == src.pitch && across * deep <= kMaxRepeat)
    across *= std::exchange(deep, 1);
  for (Index i = 0; i < deep; ++i) {
    core.issue(isa::Load2d{advanced(dst, i * across * kFractalBytes),
                           src.from(0, i * width).start,
                           {.repeat = across}},
               at);
  }
}

}  // namespace

Stored Stored::from(Index outer, Index k) const {
  const Index row = k_is_rows ? k : outer;
  const Index col = k_is_rows ? outer : k;
  Stored part = *this;
  part.start.offset += is_nz ? (col / elements_per_block(start.dtype) * pitch + row) * kBlockBytes
                             : bytes_for(row * pitch + col, start.dtype);
  return part;
}

Index outer_unit(DType dtype, bool k_is_rows) {
  return k_is_rows ? std::max(kFractalRows, elements_per_block(dtype)) : kFractalRows;
}

Index k_unit(DType dtype, bool k_is_rows) {
  return k_is_rows ? outer_unit(dtype, true) : elements_per_block(dtype);
}

void copy_to_l1(Core& core, const Stored& dst, const Stored& src, Index outers, Index ks,
                const Call& at) {
  const DType dtype = src.start.dtype;
  const Index rows = src.k_is_rows ? ks : outers;
  const Index cols = src.k_is_rows ? outers : ks;
  const Operand to = as_moved(dst.start);
  const Operand from = as_moved(src.start);
  if (src.is_nz) {
    const Index groups = ceil_div(cols, elements_per_block(dtype));
    const Index at_once = src.pitch - rows > kMaxStride ? 1 : groups;
    for (Index group = 0; group < groups; group += at_once) {
      core.issue(
          isa::DataMove{advanced(to, group * dst.pitch * kBlockBytes),
                        advanced(from, group * src.pitch * kBlockBytes),
                        {0, at_once, rows, at_once > 1 ? src.pitch - rows : 0, dst.pitch - rows}},
          at);
    }
    return;
  }
  const Index size = from.element_bytes();
  const Index pitch = bytes_for(src.pitch, dtype) / size;
  const Index at_once = pitch > kMaxStride ? 1 : rows;
  for (Index row = 0; row < rows; row += at_once) {
    core.issue(
        isa::Nd2Nz{advanced(to, row * kBlockBytes), advanced(from, row * pitch * size), 1, at_once,
                   bytes_for(cols, dtype) / size, 0, at_once > 1 ? pitch : 0, dst.pitch, 1, 0},
        at);
  }
}

void copy_row_to_l1(Core& core, Operand dst, Operand src, Index count, const Call& at) {
  const Index halves = count * src.element_bytes() / 2;
  dst.dtype = src.dtype = DType::f16;
  core.issue(isa::Nd2Nz{dst, src, 1, 1, halves, 0, 0, 1, 1, 0}, at);
}

void load_l0(Core& core, const Operand& dst, const Stored& src, Index outers, Index ks,
             const Call& at) {
  if (src.k_is_rows && src.start.element_bytes() == 1)
    return load_squares(core, dst, src, outers, ks, at);
  if (!src.k_is_rows && dst.buffer() == Buffer::L0B)
    return load_fractals(core, dst, src, outers, ks, at);
  // To img2col, a matrix is an image of one line under a filter of 1 x 1.
  const Index cols = round_up(src.k_is_rows ? outers : ks, elements_per_block(dst.dtype));
  core.issue(isa::Load3dv2{dst,
                           src.start,
                           {.l1_w = src.pitch,
                            .channels = cols,
                            .k_extension = cols,
                            .m_extension = src.k_is_rows ? ks : outers,
                            .transpose = src.k_is_rows && dst.buffer() == Buffer::L0A}},
             at);
}

}  // namespace tiksim::ascendc::matmul
