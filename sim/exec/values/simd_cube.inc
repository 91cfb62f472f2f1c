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

void transpose(const std::byte* from, std::byte* to) {
  const hn::Full128<std::uint16_t> d;
  using Row = hn::Vec<decltype(d)>;
  for (Index quarter = 0; quarter < 4; ++quarter) {
    const Index top = quarter / 2 * 8;
    const Index left = quarter % 2 * 8;
    const auto* in = reinterpret_cast<const std::uint16_t*>(from) + top * kFractalRows + left;
    auto* out = reinterpret_cast<std::uint16_t*>(to) + left * kFractalRows + top;

    // Three perfect shuffles transpose eight rows.
    Row rows[4][8];
#pragma GCC unroll 8
    for (Index i = 0; i < 8; ++i) rows[0][i] = hn::LoadU(d, in + i * kFractalRows);
#pragma GCC unroll 12
    for (Index step = 0; step < 12; ++step) {
      const Index pass = step / 4;
      const Index i = step % 4;
      rows[pass + 1][2 * i] = hn::InterleaveLower(d, rows[pass][i], rows[pass][i + 4]);
      rows[pass + 1][2 * i + 1] = hn::InterleaveUpper(d, rows[pass][i], rows[pass][i + 4]);
    }
#pragma GCC unroll 8
    for (Index i = 0; i < 8; ++i) hn::StoreU(rows[3][i], d, out + i * kFractalRows);
  }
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
