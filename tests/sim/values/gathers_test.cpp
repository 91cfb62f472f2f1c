// The gathers and the sorts against a scalar model.
#include <numeric>

#include "sim/values/lanes.hpp"

namespace tiksim::test {
namespace {

TEST(Gather, TakesElementsOrBlocksAtByteOffsets) {
  for (const Op op : {Op::vgather, Op::vgatherb}) {
    for_each_signature(op, 4, [&](Rig& rig, const Chip::Signature& types) {
      const Index each = op == Op::vgather ? 1 : per_block(types.dst);
      const VectorLoop loop =
          op == Op::vgather ? random_loop(rig, types.dst) : loop_of(types.dst, rig.pick(1, 5));
      const VectorOperand dst{rig.operand(Buffer::UB, types.dst), 1, rig.pick(8, 10)};
      const Operand src = rig.operand(Buffer::UB, types.dst, kRegion);
      const Operand offsets = rig.operand(Buffer::UB, DType::u32, 2 * kRegion);
      std::vector<Index> known(loop.repeat * loop.lanes / each);
      // The footprint joins reads that lie close together.
      for (Index& offset : known) offset = rig.pick(0, 5) * (288 + each * size_of(types.dst));
      rig.set(offsets, {known.begin(), known.end()});
      for_each_lane(loop, [&](Index repeat, Index lane) {
        const auto offset =
            static_cast<Index>(rig.get(offsets, (repeat * loop.lanes + lane) / each));
        rig.copy(dst.at, element(dst, repeat, lane), src,
                 offset / size_of(types.dst) + lane % each);
      });
      rig.check(
          isa::Gather{op, loop, dst, src, offsets, std::make_shared<std::vector<Index>>(known)});
    });
  }
}

TEST(Compress, KeepsTheLanesOfEachPatternAndCountsThem) {
  constexpr std::array<unsigned, 8> kOfFour{0, 0b0101, 0b1010, 1, 2, 4, 8, 0b1111};
  for_each_signature(Op::vreduce, 16, [&](Rig& rig, const Chip::Signature& types) {
    const Index pattern = rig.pick(0, 7);
    const Operand dst = rig.operand(Buffer::UB, types.dst);
    const VectorOperand src{rig.operand(Buffer::UB, types.dst, kRegion), 1, rig.pick(8, 12)};
    const Operand bits = rig.operand(Buffer::UB, DType::u8, 2 * kRegion);
    const Operand count = rig.operand(Buffer::CMP, DType::u64);
    const VectorLoop loop = loop_of(types.dst, rig.pick(1, 4));
    const Index bits_rep = rig.pick(0, 2);
    Index kept = 0;
    for_each_lane(loop, [&](Index repeat, Index lane) {
      const std::uint64_t value = rig.get_bits(src.at, element(src, repeat, lane));
      const std::uint64_t keeps =
          pattern == 0 ? rig.get_bits(bits, repeat * bits_rep * 32 + lane / 8) >> lane % 8
                       : kOfFour[pattern] >> lane % 4;
      if (keeps % 2 == 1) rig.put_bits(dst, kept++, value);
    });
    rig.put_bits(count, 0, kept);
    rig.check(isa::Compress{dst, src, pattern == 0 ? bits : Operand{},
                            pattern == 0 ? Keep::all : static_cast<Keep>(pattern), loop.repeat,
                            loop.lanes, bits_rep, count, kept});
  });
}

TEST(Sort32, PutsTheLargestFirstAndKeepsTheOrderOfEquals) {
  for_each_signature(Op::vsort32, 4, [](Rig& rig, const Chip::Signature& types) {
    const Operand dst = rig.operand(Buffer::UB, types.dst);
    const Operand scores = rig.operand(Buffer::UB, types.dst, kRegion);
    const Operand indices = rig.operand(Buffer::UB, DType::u32, 2 * kRegion);
    const Index repeat = rig.pick(1, 3);
    std::vector<Real> values(32 * repeat);
    for (Real& value : values) value = rig.pick(-9, 9);
    rig.set(scores, values);
    Operand words = dst;
    words.dtype = DType::u32;
    for (Index i = 0; i < 32 * repeat; ++i) {
      Index place = i / 32 * 32;
      for (Index other = place, end = place + 32; other < end; ++other)
        place += values[other] > values[i] || (values[other] == values[i] && other < i) ? 1 : 0;
      rig.put_bits(words, 2 * place, rig.get_bits(scores, i));
      rig.put_bits(words, 2 * place + 1, rig.get_bits(indices, i));
    }
    rig.check(isa::Sort{dst, scores, indices, repeat});
  });
}

TEST(MergeSort, GivesWhatAStableSortOfAllListsGives) {
  for_each_signature(Op::vmrgsort, 6, [](Rig& rig, const Chip::Signature& types) {
    const Operand dst = rig.operand(Buffer::UB, types.dst);
    MergeArgs args{.lists = rig.pick(2, 4)};
    std::array<Operand, 4> lists;
    std::vector<std::tuple<Real, Index, Index>> all;  // Minus the score, the list and the place.
    const Index width = kSortPairBytes / size_of(types.dst);
    for (Index list = 0; list < args.lists; ++list) {
      lists[list] = rig.operand(Buffer::UB, types.dst, kRegion + 1024 * list);
      args.lengths[list] = rig.pick(1, 40);
      std::vector<Real> pairs;
      for (Index i = 0, score = 20; i < args.lengths[list]; ++i, score -= rig.pick(0, 2)) {
        pairs.insert(pairs.end(), width, 100 * list + i);
        pairs[i * width] = score;
        all.emplace_back(-score, list, i);
      }
      rig.set(lists[list], pairs);
    }
    const Operand taken = rig.operand(Buffer::CMP, DType::u16);
    std::ranges::sort(all);
    for (Index to = 0; const auto& [score, list, place] : all)
      rig.copy(dst, width * to++, lists[list], width * place, width);
    for (Index list = 0; list < 4; ++list) rig.put_bits(taken, list, args.lengths[list]);
    rig.check(isa::Merge{dst, std::make_shared<std::array<Operand, 4>>(lists), args, taken});
  });
}

}  // namespace
}  // namespace tiksim::test
