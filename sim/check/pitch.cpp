#include "check/pitch.hpp"

#include <fmt/format.h>

namespace tiksim::check {

const PitchCheck::Product* PitchCheck::at_odds(const Operand& at, Index pitch) const {
  for (const Product& product : products_) {
    if (product.allocation == at.allocation && product.bytes.begin <= at.address() &&
        at.address() < product.bytes.end) {
      return product.groups > 1 && product.pitch != pitch ? &product : nullptr;
    }
  }
  return nullptr;
}

void PitchCheck::see(const isa::Instruction& instruction, const Where& where, FindingLog& log) {
  const auto warn = [&](const Product& product, const Operand& at, Index pitch) {
    log.add(Kind::layout,
            fmt::format("{} was written with a pitch of {} rows and is read with {}, so only its "
                        "first 16 columns are where the reader looks. mmad's pitch is m rounded up "
                        "to 16, whatever the tensor's shape",
                        at.tensor->name, product.pitch, pitch),
            {{where, fmt::format("reads with pitch {}", pitch)},
             {product.where, fmt::format("writes with pitch {}", product.pitch)}});
  };
  // Bursts that skip whole column groups, and stay inside the product, are deliberate.
  const auto bursts = [&](const Operand& src, Index count, Index tiles, Index gap) {
    if (src.buffer() != Buffer::L0C || count < 2 || gap == 0) return;
    const Index pitch = (tiles + gap) * kFractalRows;
    const Product* product = at_odds(src, pitch);
    if (product == nullptr) return;
    const Index last = src.address() + (count - 1) * pitch * kFractalRows * src.element_bytes();
    // So are those that take the tiles on the diagonal of a square, as norms do from x x^T.
    if (tiles == 1 && gap == product->groups && gap * kFractalRows == product->pitch) return;
    if (pitch % product->pitch != 0 || last >= product->bytes.end) warn(*product, src, pitch);
  };

  if (const auto* mmad = std::get_if<isa::Mmad>(&instruction)) {
    const Index pitch = round_up(mmad->args.m, kFractalRows);
    const Index groups = ceil_div(mmad->args.n, kFractalRows);
    if (mmad->args.accumulate && groups > 1) {
      if (const Product* product = at_odds(mmad->dst, pitch)) warn(*product, mmad->dst, pitch);
    }
    const Index start = mmad->dst.address();
    const ByteRange bytes{start, start + groups * pitch * kFractalRows * mmad->dst.element_bytes()};
    std::erase_if(products_, [&](const Product& old) {
      return old.bytes.begin < bytes.end && bytes.begin < old.bytes.end;
    });
    products_.push_back({mmad->dst.allocation, bytes, pitch, groups, where});
  } else if (const auto* fix = std::get_if<isa::Fixpipe>(&instruction)) {
    const Product* product = at_odds(fix->src, fix->src_stride);
    if (product != nullptr && fix->args.n_size > kFractalRows) {
      warn(*product, fix->src, fix->src_stride);
    }
  } else if (const auto* move = std::get_if<isa::DataMove>(&instruction)) {
    bursts(move->src, move->args.nburst, move->args.burst, move->args.src_stride);
  } else if (const auto* mov = std::get_if<isa::TensorMov>(&instruction)) {
    bursts(mov->src, mov->args.nburst, mov->args.burst_len, mov->args.src_stride);
  }
}

}  // namespace tiksim::check
