// Whole sorts, from the instructions that sort 32 scores and merge four lists.
#include "ascendc/core.hpp"
#include "ascendc/library/functions.hpp"

namespace tiksim::ascendc {
namespace {

constexpr Index kListsOfAMerge = 4;

Operand typed(Operand operand, DType type, Index bytes_on = 0) {
  operand.dtype = type;
  return advanced(operand, bytes_on);
}

/// Joins each four sorted lists of `length` pairs into one.
void merge_pass(const Operand& to, const Operand& from, Index length, Index count, const Call& at) {
  for (Index first = 0; first < count; first += kListsOfAMerge * length) {
    const Operand dst = advanced(to, first * kSortPairBytes);
    MergeArgs args{.lists = 0};
    std::array<Operand, kListsOfAMerge> lists;
    for (Index start = first; start < count && args.lists < kListsOfAMerge; start += length) {
      lists[args.lists] = advanced(from, start * kSortPairBytes);
      args.lengths[args.lists++] = std::min(length, count - start);
    }
    if (args.lists > 1) {
      merge(dst, lists, args, at);
    } else {
      unary(Op::vcopy, typed(dst, DType::u32), typed(lists[0], DType::u32), {},
            {Mask::total(2 * args.lengths[0])}, at);
    }
  }
}

}  // namespace

void sort_all(const Operand& dst, const Operand& scores, const Operand& indices,
              const Operand& work, Index count, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  core->count_as_library(at);
  // The passes go back and forth, and the last must end in dst.
  Operand from = dst;
  Operand to = work;
  for (Index length = kSortedAtOnce; length < count; length *= kListsOfAMerge) std::swap(from, to);
  sort32(from, scores, indices, count / kSortedAtOnce, at);
  for (Index length = kSortedAtOnce; length < count; length *= kListsOfAMerge) {
    pipe_barrier(Pipe::V, at);
    merge_pass(to, from, length, count, at);
    std::swap(from, to);
  }
}

void split_pairs(const Operand& scores, const Operand& indices, const Operand& pairs, Index count,
                 const Call& at) {
  const Index width = kSortPairBytes / pairs.element_bytes();
  compress(scores, pairs, {}, width == 2 ? Keep::even : Keep::first_of_four,
           {.count = width * count}, at);
  compress(typed(indices, DType::u32), typed(pairs, DType::u32), {}, Keep::odd,
           {.count = 2 * count}, at);
}

void top_k(const LibraryArgs& args, const Operand& indices, Index k, bool largest, const Work& work,
           const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr) return;
  const DType type = args.dst.dtype;
  const Index size = size_of(type);
  const Index pitch = args.pitch;
  const Operand scores = typed(library::require_space(work, top_k_bytes(pitch), at).space, type);
  const Operand pairs = advanced(scores, 8 * pitch);
  const Operand places = args.other ? args.other.tensor : typed(scores, DType::i32, 4 * pitch);
  const auto then = [&] { pipe_barrier(Pipe::V, at); };
  if (!args.other) create_index(places, 0, pitch, at);
  for (Index row = 0; row < args.rows; ++row) {
    const Operand values = advanced(args.dst, row * args.dst_pitch * size);
    duplicate(scores, -INFINITY, {Mask::total(pitch)}, at);
    then();
    unary(Op::vmuls, scores, advanced(args.src.tensor, row * pitch * size), largest ? 1 : -1,
          {Mask::total(args.cols)}, at);
    then();
    sort_all(pairs, scores, typed(places, DType::u32, 4 * row * args.other_pitch),
             advanced(pairs, pitch * kSortPairBytes), pitch, at);
    then();
    split_pairs(values, advanced(indices, 4 * row * round_up(k, 8)), pairs, k, at);
    then();
    if (!largest) unary(Op::vmuls, values, values, -1, {Mask::total(k)}, at);
  }
  core->run().registers() = {};
}

}  // namespace tiksim::ascendc
