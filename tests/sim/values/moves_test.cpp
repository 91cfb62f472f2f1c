// Copies and fractal loads against a scalar model, under random counts and strides.
#include "sim/values/rig.hpp"

namespace tiksim::test {
namespace {

using enum Buffer;

TEST(DataMove, MatchesTheModelOnEveryPath) {
  const std::vector<std::pair<Buffer, Buffer>> paths{{GM, L1}, {GM, UB}, {UB, GM},  {UB, UB},
                                                     {L1, UB}, {UB, L1}, {L0C, UB}, {UB, L0C},
                                                     {L1, GM}, {L1, BT}, {L1, FB}};
  unsigned seed = 0;
  for (const auto& [from, to] : paths) {
    for (const DType type : {DType::f16, DType::f32, DType::f16, DType::i32}) {
      Rig rig(first_generation().has_path(from, to) ? first_generation() : second_generation(),
              ++seed);
      const Operand dst = rig.operand(to, to == BT && type == DType::f16 ? DType::f32 : type);
      const Operand src = rig.operand(from, type, Rig::kBytes / 2);
      const DataMoveArgs args{0, rig.pick(1, 3), rig.pick(1, 3), rig.pick(0, 3), rig.pick(0, 3)};
      const Index length = args.burst * (from == L0C || to == L0C ? 256 : per_block(type));
      const Index src_pitch = length + args.src_stride * (from == L0C ? 256 : per_block(type));
      const Index dst_pitch = length + args.dst_stride * (to == L0C ? 256 : per_block(dst.dtype));
      for (Index i = 0; i < args.nburst * length; ++i) {
        rig.put(dst, i / length * dst_pitch + i % length,
                rig.get(src, i / length * src_pitch + i % length));
      }
      rig.check(isa::DataMove{dst, src, args});
    }
  }
}

TEST(DataMove, AddsAtomicallyInEveryType) {
  for (const Chip* chip : {&first_generation(), &second_generation()}) {
    for (unsigned mode = 1; mode <= 6; ++mode) {
      const auto atomic = static_cast<Atomic>(mode);
      const DType type = isa::atomic_dtype(atomic);
      if (!chip->adds_atomically(type)) continue;
      Rig rig(*chip, mode);
      const Operand dst = rig.operand(GM, type, 0, Rig::Values::wild);
      const Operand src = rig.operand(UB, type, 0, Rig::Values::wild);
      const Index length = 150 * per_block(type);
      for (Index i = 0; i < 2 * length; ++i) {
        const Index to = i + i / length * per_block(type);
        const Real sum = rig.get(dst, to) + rig.get(src, i);
        is_float(type) ? rig.put(dst, to, sum) : rig.put_bits(dst, to, static_cast<Index>(sum));
      }
      rig.check(isa::DataMove{dst, src, {.nburst = 2, .burst = 150, .dst_stride = 1}, atomic});
    }
  }
}

TEST(DataMove, KeepsTheLargerOrTheSmallerAtomically) {
  for (unsigned mode = 1; mode <= 6; ++mode) {
    for (const AtomicOp op : {AtomicOp::max, AtomicOp::min}) {
      const isa::AtomicMode atomic(static_cast<Atomic>(mode), op);
      const DType type = isa::atomic_dtype(atomic);
      Rig rig(second_generation(), mode);
      const Operand dst = rig.operand(GM, type);
      const Operand src = rig.operand(UB, type);
      for (Index i = 0; i < 9 * per_block(type); ++i) {
        const auto [least, most] = std::minmax({rig.get(dst, i), rig.get(src, i)});
        rig.put(dst, i, op == AtomicOp::max ? most : least);
      }
      rig.check(isa::DataMove{dst, src, {.burst = 9}, atomic});
    }
  }
}

TEST(DataMovePad, LoadsWithEveryKindOfPadding) {
  for_each_signature(Op::data_move_pad, 8, [](Rig& rig, const Chip::Signature& types) {
    const Index size = size_of(types.dst);
    const Index width = per_block(types.dst);
    const Index length = rig.pick(1, 70);
    DataMovePadArgs args{rig.pick(1, 4), length * size, rig.pick(0, 2), rig.pick(0, 9) * size};
    const bool padded = rig.coin();
    args.left_padding = padded ? rig.pick(0, width) : 0;
    args.right_padding = padded ? rig.pick(1, width) : 0;
    if (rig.coin()) args.padding_value = 7;
    const Operand dst = rig.operand(UB, types.dst);
    const Operand src = rig.operand(GM, types.dst, rig.pick(0, 9) * size);

    const Index slot = round_up(args.left_padding + length + args.right_padding, width);
    for (Index burst = 0; burst < args.nburst; ++burst) {
      const Index from = burst * (length + args.src_gap / size);
      for (Index i = 0; i < slot; ++i) {
        const Index to = burst * (slot + args.dst_gap * width) + i;
        const bool is_data = i >= args.left_padding && i < args.left_padding + length;
        if (is_data || !padded) {
          rig.copy(dst, to, src, from + (is_data ? i - args.left_padding : 0));
        } else if (args.padding_value) {
          rig.put(dst, to, 7);
        }
      }
    }
    rig.check(isa::DataMovePad{dst, src, args});
  });
}

TEST(DataMovePad, StoresExactlyItsBytes) {
  for_each_signature(Op::data_move_pad, 3, [](Rig& rig, const Chip::Signature& types) {
    const Index size = size_of(types.dst);
    const Index width = per_block(types.dst);
    const Index length = rig.pick(1, 70);
    const DataMovePadArgs args{rig.pick(1, 4), length * size, rig.pick(0, 9) * size,
                               rig.pick(0, 2)};
    const Operand dst = rig.operand(GM, types.dst, rig.pick(0, 9) * size);
    const Operand src = rig.operand(UB, types.dst);
    for (Index burst = 0; burst < args.nburst; ++burst) {
      rig.copy(dst, burst * (length + args.dst_gap / size), src,
               burst * (round_up(length, width) + args.src_gap * width), length);
    }
    rig.check(isa::DataMovePad{dst, src, args});
  });
}

TEST(Nd2Nz, MatchesTheModel) {
  for_each_signature(Op::data_move_nd2nz, 4, [](Rig& rig, const Chip::Signature& types) {
    const Index c0 = per_block(types.dst);
    const Operand dst = rig.operand(L1, types.dst);
    const Operand src = rig.operand(GM, types.dst, rig.pick(0, 9) * size_of(types.dst));
    const Index matrices = rig.pick(1, 2);
    const Index rows = rig.pick(1, 20);
    const Index cols = rig.pick(1, 3 * c0);
    const Index src_matrix = rig.pick(0, 999);
    const Index src_row = rig.pick(0, 99);
    const Index dst_row = rig.pick(1, 2);
    const Index dst_group = rows * dst_row + rig.pick(0, 3);
    const Index dst_matrix = (3 * dst_group + rig.pick(0, 2)) * c0;
    for (Index i = 0; i < matrices * rows; ++i) {
      for (Index col = 0; col < round_up(cols, c0); ++col) {
        const Index to =
            i / rows * dst_matrix + (col / c0 * dst_group + i % rows * dst_row) * c0 + col % c0;
        col < cols ? rig.copy(dst, to, src, i / rows * src_matrix + i % rows * src_row + col)
                   : rig.put_bits(dst, to, 0);
      }
    }
    rig.check(isa::Nd2Nz{dst, src, matrices, rows, cols, src_matrix, src_row, dst_group, dst_row,
                         dst_matrix});
  });
}

TEST(Fill, CoversBlocksOfL1AndFractalsOfL0) {
  for_each_signature(Op::fill, 3, [](Rig& rig, const Chip::Signature& types) {
    const Operand dst = rig.operand(rig.one_of<Buffer>({L1, L0A, L0B}), types.dst, 512);
    const Index repeat = rig.pick(1, 3);
    const int value = size_of(types.dst) == 4 ? 0 : 5;
    const Index count = repeat * per_block(types.dst) * (dst.buffer() == L1 ? 1 : 16);
    for (Index i = 0; i < count; ++i) rig.put(dst, i, value);
    rig.check(isa::Fill{dst, value, repeat});
  });
}

TEST(Load2d, MatchesTheModel) {
  for_each_signature(Op::load2d, 5, [](Rig& rig, const Chip::Signature& types) {
    const Index fractal = 16 * per_block(types.dst);
    const Operand dst = rig.operand(rig.coin() ? L0A : L0B, types.dst);
    const Operand src = rig.operand(rig.pick(0, 3) == 0 ? GM : L1, types.dst);
    const Load2dArgs args{.index = rig.pick(12, 20),
                          .repeat = rig.pick(1, 5),
                          .dst_gap = rig.chip().features.load2d_dst_gap ? rig.pick(0, 2) : 0,
                          .src_stride = rig.pick(0, 3),
                          .if_transpose = fractal == 256 && src.buffer() == L1 && rig.coin(),
                          .addr_mode = rig.coin() || (rig.chip().split && dst.buffer() != L1)
                                           ? AddrMode::inc
                                           : AddrMode::dec};
    for (Index r = 0; r < args.repeat; ++r) {
      const Index from = args.index + (args.addr_mode == AddrMode::inc ? r : -r) * args.src_stride;
      for (Index i = 0; i < fractal; ++i) {
        rig.copy(dst, r * (1 + args.dst_gap) * fractal + i, src,
                 from * fractal + (args.if_transpose ? i % 16 * 16 + i / 16 : i));
      }
    }
    rig.check(isa::Load2d{dst, src, args});
  });
}

TEST(Load2dTranspose, TransposesEachSquare) {
  for_each_signature(Op::load2d_transpose, 3, [](Rig& rig, const Chip::Signature& types) {
    const Index c0 = per_block(types.dst);
    const Index side = std::max<Index>(c0, 16);
    const isa::Load2dTranspose load{rig.operand(L0B, types.dst),
                                    rig.operand(L1, types.dst),
                                    rig.pick(0, 3),
                                    rig.pick(1, 3),
                                    rig.pick(0, 3),
                                    rig.pick(3, 5),
                                    rig.pick(0, 2)};
    // Both squares are zN, with the destination's second fractal moved on by the gap.
    const auto place = [&](Index row, Index col, Index gap) {
      return (row / 16 + col / c0) * (1 + gap) * 16 * c0 + row % 16 * c0 + col % c0;
    };
    for (Index r = 0; r < load.repeat; ++r) {
      for (Index i = 0; i < side * side; ++i) {
        rig.copy(load.dst,
                 r * (1 + load.dst_gap) * 16 * c0 + place(i / side, i % side, load.dst_frac_gap),
                 load.src,
                 (load.index + r * load.src_stride) * side * side + place(i % side, i / side, 0));
      }
    }
    rig.check(load);
  });
}

TEST(Load3d, MatchesAPlainImg2col) {
  for_each_signature(Op::load3d, 16, [](Rig& rig, const Chip::Signature& types) {
    Load3dArgs args;
    for (Index& pad : args.pad) pad = rig.pick(0, 2);
    for (Index* size : {&args.l1_h, &args.l1_w}) *size = rig.pick(5, 11);
    for (Index* size : {&args.filter_h, &args.filter_w, &args.stride_h, &args.stride_w})
      *size = rig.pick(1, 3);
    for (Index* step : {&args.dilation_filter_h, &args.dilation_filter_w, &args.jump_offset})
      *step = rig.pick(1, 2);
    args.c1_index = rig.pick(0, 1);
    args.fetch_filter_h = rig.pick(0, args.filter_h - 1);
    args.fetch_filter_w = rig.pick(0, args.filter_w - 1);
    args.repeat_mode = rig.pick(0, 1);
    args.repeat = rig.pick(1, 5);
    args.pad_value = 3;

    std::vector<std::array<Index, 2>> corners;  // Of each window: y, x.
    for (Index y = -args.pad[2];
         y + (args.filter_h - 1) * args.dilation_filter_h < args.l1_h + args.pad[3];
         y += args.stride_h) {
      for (Index x = -args.pad[0];
           x + (args.filter_w - 1) * args.dilation_filter_w < args.l1_w + args.pad[1];
           x += args.stride_w) {
        corners.push_back({y, x});
      }
    }
    const Index first = rig.pick(0, std::ssize(corners) - 1);
    args.left_top_h = corners[first][0];
    args.left_top_w = corners[first][1];

    const Operand dst = rig.operand(rig.one_of<Buffer>({L0A, L0B, UB}), types.dst);
    const Operand src = rig.operand(L1, types.dst);
    const Index c0 = per_block(types.dst);
    Index c1 = args.c1_index;
    Index kh = args.fetch_filter_h;
    Index kw = args.fetch_filter_w;
    for (Index r = 0; r < args.repeat; ++r) {
      for (Index t = 0; t < 16; ++t) {
        const Index pixel = first + args.repeat_mode * 16 * r + t;
        const auto corner =
            pixel < std::ssize(corners) ? corners[pixel] : std::array<Index, 2>{-99, -99};
        const Index y = corner[0] + kh * args.dilation_filter_h;
        const Index x = corner[1] + kw * args.dilation_filter_w;
        const Index to = (r * (args.repeat_mode == 1 ? args.jump_offset : 1) * 16 + t) * c0;
        const bool inside = y >= 0 && y < args.l1_h && x >= 0 && x < args.l1_w;
        if (inside) rig.copy(dst, to, src, ((c1 * args.l1_h + y) * args.l1_w + x) * c0, c0);
        for (Index i = 0; !inside && i < c0; ++i) rig.put(dst, to + i, 3);
      }
      if (args.repeat_mode == 1 || ++kw < args.filter_w) continue;
      kw = 0;
      kh = (kh + 1) % args.filter_h;
      c1 += kh == 0 ? 1 : 0;
    }
    rig.check(isa::Load3d{dst, src, args});
  });
}

TEST(Load3dv2, MatchesAPlainImg2colInBothBuffers) {
  for_each_signature(Op::load3dv2, 6, [](Rig& rig, const Chip::Signature& types) {
    const Index c0 = per_block(types.dst);
    const bool to_l0b = c0 != 32 && rig.coin();
    const Load3dv2Args args{.pad = {rig.pick(0, 2), rig.pick(0, 2), rig.pick(0, 2), rig.pick(0, 2)},
                            .l1_h = rig.pick(14, 16),
                            .l1_w = rig.pick(16, 20),
                            .channels = 2 * c0,
                            .k_extension = 4 * c0,
                            .m_extension = 32,
                            .k_start = c0 * rig.pick(0, 3),
                            .m_start = 16 * rig.pick(0, 1),
                            .stride_w = rig.pick(1, 2),
                            .stride_h = rig.pick(1, 2),
                            .filter_w = 2,
                            .filter_h = rig.pick(2, 3),
                            .dilation_filter_w = rig.pick(1, 2)};
    const Operand dst = rig.operand(to_l0b ? L0B : L0A, types.dst);
    const Operand src = rig.operand(L1, types.dst);
    const Index out_w =
        (args.l1_w + args.pad[0] + args.pad[1] - args.dilation_filter_w - 1) / args.stride_w + 1;
    const FractalMatrix layout{to_l0b ? Layout::nZ : Layout::zZ, 32, 4 * c0, c0};
    for (Index row = 0; row < 32; ++row) {
      for (Index col = 0; col < 4 * c0; ++col) {
        const Index pixel = args.m_start + row;
        const Index tap = (args.k_start + col) / c0;
        const Index x =
            pixel % out_w * args.stride_w + tap % 2 * args.dilation_filter_w - args.pad[0];
        const Index y = pixel / out_w * args.stride_h + tap / 2 % args.filter_h - args.pad[2];
        const Index group = tap / 2 / args.filter_h;
        if (x < 0 || x >= args.l1_w || y < 0 || y >= args.l1_h) {
          rig.put_bits(dst, layout.offset(row, col), 0);
        } else {
          rig.copy(dst, layout.offset(row, col), src,
                   ((group * args.l1_h + y) * args.l1_w + x) * c0 + col % c0);
        }
      }
    }
    rig.check(isa::Load3dv2{dst, src, args});
  });
}

TEST(ScalarWrite, StoresOneElement) {
  for (const DType type : second_generation().dtypes) {
    Rig rig(second_generation(), 1);
    const Operand dst = rig.operand(UB, type, 3 * size_of(type));
    rig.put(dst, 0, 100.3);
    rig.check(isa::ScalarWrite{dst, 100.3});
  }
}

TEST(MoveCmpMask, CopiesSixteenBytes) {
  Rig rig(second_generation(), 1);
  const Operand dst = rig.operand(UB, DType::u64);
  const Operand src = rig.operand(CMP, DType::u64);
  rig.copy(dst, 0, src, 0, 2);
  rig.check(isa::MoveCmpMask{dst, src});
}

}  // namespace
}  // namespace tiksim::test
