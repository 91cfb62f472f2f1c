// Part of simd.cpp: the cube's inner loop, and the moves of whole fractals.

void copy_fractal(const std::byte* from, std::byte* to) {
  const hn::CappedTag<std::uint8_t, 64> d;
  for (std::size_t at = 0; at < kFractalBytes; at += hn::Lanes(d)) {
    hn::StoreU(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from) + at), d,
               reinterpret_cast<std::uint8_t*>(to) + at);
  }
}

#if HWY_TARGET == HWY_SCALAR

void transpose(const std::byte* from, std::byte* to) {
  for (Index i = 0; i < kTileElements; ++i) {
    std::memcpy(to + 2 * i, from + 2 * (i % kFractalRows * kFractalRows + i / kFractalRows), 2);
  }
}

#else

/// Transposes the 8 x 8 square in each 128-bit part of eight rows, by three perfect shuffles.
template <class D, class Load, class Store>
HWY_INLINE void transpose_squares(D d, const Load& load_row, const Store& store_row) {
  hn::Vec<D> rows[4][8];
#pragma GCC unroll 8
  for (Index i = 0; i < 8; ++i) rows[0][i] = load_row(i);
#pragma GCC unroll 12
  for (Index step = 0; step < 12; ++step) {
    const Index pass = step / 4;
    const Index i = step % 4;
    rows[pass + 1][2 * i] = hn::InterleaveLower(d, rows[pass][i], rows[pass][i + 4]);
    rows[pass + 1][2 * i + 1] = hn::InterleaveUpper(d, rows[pass][i], rows[pass][i + 4]);
  }
#pragma GCC unroll 8
  for (Index i = 0; i < 8; ++i) store_row(i, rows[3][i]);
}

void transpose(const std::byte* from, std::byte* to) {
  const auto* in = reinterpret_cast<const std::uint16_t*>(from);
  auto* out = reinterpret_cast<std::uint16_t*>(to);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // All four squares at once: a vector holds rows i and i + 8, and its middle parts change places.
  const hn::FixedTag<std::uint16_t, 2 * kFractalRows> d;
  const hn::Half<decltype(d)> row;
  const hn::Repartition<std::uint64_t, decltype(d)> words;
  static constexpr std::array<std::int64_t, 8> kOrder{0, 1, 4, 5, 2, 3, 6, 7};
  const auto order = hn::SetTableIndices(words, kOrder.data());
  transpose_squares(
      d,
      [&](Index i) HWY_ATTR {
        return hn::Combine(d, hn::LoadU(row, in + (i + 8) * kFractalRows),
                           hn::LoadU(row, in + i * kFractalRows));
      },
      [&](Index i, auto squares) HWY_ATTR {
        const auto both = hn::BitCast(d, hn::TableLookupLanes(hn::BitCast(words, squares), order));
        hn::StoreU(hn::LowerHalf(row, both), row, out + i * kFractalRows);
        hn::StoreU(hn::UpperHalf(row, both), row, out + (i + 8) * kFractalRows);
      });
#else
  const hn::Full128<std::uint16_t> d;
  for (Index quarter = 0; quarter < 4; ++quarter) {
    const Index top = quarter / 2 * 8;
    const Index left = quarter % 2 * 8;
    transpose_squares(
        d, [&](Index i) HWY_ATTR { return hn::LoadU(d, in + (top + i) * kFractalRows + left); },
        [&](Index i, auto row)
            HWY_ATTR { hn::StoreU(row, d, out + (left + i) * kFractalRows + top); });
  }
#endif
}

#endif

/// With three vectors a row, the sums fill three quarters of the registers.
constexpr Index kRegisterRows = kLanes == 8 ? 4 : 8;

/// `kVectors` vectors of columns, from `first_column`, for all rows.
template <Index kVectors>
void multiply_columns(const PanelProduct& product, Index first_column) {
  const Floats d;
  const float* b[kVectors];
  Index place[kVectors];
  for (Index v = 0; v < kVectors; ++v) {
    const Index column = first_column + v * kLanes;
    b[v] = product.b + column / kFractalRows * product.b_pitch + column % kFractalRows;
    place[v] = column / kFractalRows * product.sums_pitch + column % kFractalRows;
  }
  const Index depth = product.depth;

  for (Index row = 0; row < product.rows; row += kRegisterRows) {
    const auto at = [&](Index i) {
      return place[i % kVectors] + (row + i / kVectors) * kFractalRows;
    };
    const float* a =
        product.a + row / kFractalRows * product.a_pitch + row % kFractalRows * kFractalRows;
    hn::Vec<Floats> sums[kRegisterRows * kVectors];
#pragma GCC unroll 24
    for (Index i = 0; i < kRegisterRows * kVectors; ++i) {
      sums[i] = product.start != nullptr ? hn::LoadU(d, product.start + at(i)) : hn::Zero(d);
    }
    for (std::size_t k = 0; k < static_cast<std::size_t>(depth); ++k) {
      const float* column = a + k / kFractalRows * kTileElements + k % kFractalRows;
      hn::Vec<Floats> right[kVectors];
#pragma GCC unroll 3
      for (Index v = 0; v < kVectors; ++v) right[v] = hn::LoadU(d, b[v] + k * kFractalRows);
#pragma GCC unroll 24
      for (Index i = 0; i < kRegisterRows * kVectors; ++i) {
        const auto left = hn::Set(d, column[i / kVectors * kFractalRows]);
        sums[i] = fused(left, right[i % kVectors], sums[i]);
      }
    }
    if (product.settles) {
      const Settle settle(DType::f32, product.saturates);
#pragma GCC unroll 24
      for (auto& sum : sums) sum = settle(sum);
    }
    float* const results = product.sums;
#pragma GCC unroll 24
    for (Index i = 0; i < kRegisterRows * kVectors; ++i) hn::StoreU(sums[i], d, results + at(i));
  }
}

void multiply(const PanelProduct& product) {
  const Index columns = product.groups * kFractalRows;
  for (Index column = 0; column < columns;) {
    const Index left = (columns - column) / kLanes;
    const Index vectors = left == 4 ? 2 : std::min<Index>(left, 3);
    if (vectors == 3) multiply_columns<3>(product, column);
    if (vectors == 2) multiply_columns<2>(product, column);
    if (vectors == 1) multiply_columns<1>(product, column);
    column += vectors * kLanes;
  }
}
