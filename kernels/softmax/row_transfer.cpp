#include "softmax/row_transfer.hpp"

#include "tiksim/tiles/copy.hpp"

namespace tiksim::softmax {
namespace {

using namespace tiles;

template <Buffer B>
void move_by_scalars(Core& core, Ub<> dst, View<B> src, Index count) {
  for (Index i = 0; i < count; ++i) {
    if (size_of(dst.dtype()) == 2) {
      core.write(dst[i].reinterpret<std::uint16_t>(),
                 core.read(src[i].template reinterpret<std::uint16_t>()));
    } else {
      core.write(dst[i].reinterpret<std::uint32_t>(),
                 core.read(src[i].template reinterpret<std::uint32_t>()));
    }
  }
}

Index end_of_blocks(const Operand& start, Index count) {
  return start.offset + round_up(count * start.element_bytes(), kBlockBytes);
}

}  // namespace

RowTransfer::RowTransfer(Core& core, const Matrix& y, Extent own)
    : core_(core),
      own_end_(own.end() == y.rows() ? y.start.tensor->bytes : y.at(own.end(), 0).offset) {}

bool RowTransfer::is_exact(const Matrix& gm) const {
  const Index block = per_block(gm.dtype());
  return core_.chip().has(Op::data_move_pad) || (gm.cols() % block == 0 && gm.pitch % block == 0);
}

void RowTransfer::load(const Matrix& ub, const Matrix& gm, Source at) const {
  const Scope frame = core_.frame(at);
  if (is_exact(gm)) return copy(core_, ub, gm);
  for (Index row = 0; row < gm.rows(); ++row) {
    const Gm<> from(gm.at(row, 0));
    const bool fits = end_of_blocks(from, gm.cols()) <= gm.start.tensor->bytes;
    const Index copied = fits ? gm.cols() : round_down(gm.cols(), per_block(gm.dtype()));
    if (copied > 0) copy_flat(core_, ub.at(row, 0), from, copied);
    if (!fits) move_by_scalars(core_, ub.ub(row, copied), from[copied], gm.cols() - copied);
  }
}

void RowTransfer::store(const Matrix& gm, const Matrix& ub, Source at) const {
  const Scope frame = core_.frame(at);
  if (is_exact(gm)) return copy(core_, gm, ub);
  const Index block = per_block(gm.dtype());
  for (Index row = 0; row < gm.rows(); ++row) {
    const Gm<> to(gm.at(row, 0));
    const bool fits = end_of_blocks(to, gm.cols()) <= own_end_;
    const Index copied = fits ? gm.cols() : round_down(gm.cols(), block);
    if (copied > 0) copy_flat(core_, to, ub.at(row, 0), copied);
    if (fits) continue;

    // The rest lies in the core's last 32 B, which are read, patched and written back.
    Operand last = to;
    last.offset = own_end_ - kBlockBytes;
    const Index place = (to[copied].operand().offset - last.offset) / last.element_bytes();
    const auto patch = core_.tensor<Buffer::UB>(gm.dtype(), "last_block", {block});
    copy_flat(core_, patch, last, block);
    move_by_scalars(core_, patch[place], ub.ub(row, copied), gm.cols() - copied);
    copy_flat(core_, last, patch, block);
  }
}

}  // namespace tiksim::softmax
