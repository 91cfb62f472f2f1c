// Values of mmad. Both operands are widened to f32, which holds every product of 16-bit and 8-bit
// elements exactly, and one register-tiled loop does the rest, a panel of columns at a time.
#include <bit>
#include <vector>

#include "values/floats.hpp"
#include "values/instructions.hpp"

namespace tiksim::values {
namespace {

/// So many products of 8-bit integers sum exactly in f32.
constexpr Index kExactDepth = 256;

float to_hf32(float value, bool ties_to_zero) {
  constexpr std::uint32_t kStep = 1U << 12U;  // Of 23 fraction bits, 11 stay.
  if (std::isnan(value)) return value;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t tie = ties_to_zero ? 0 : bits / kStep % 2;
  return std::bit_cast<float>((bits + kStep / 2 - 1 + tie) & ~(kStep - 1));
}

/// Grows, and never shrinks. `data` is aligned to a cache line.
template <class T>
class Room {
 public:
  T* data(Index count) {
    const auto lines = static_cast<std::size_t>(ceil_div(count, kFractalRows));
    if (lines_.size() < lines) lines_.resize(lines);
    return reinterpret_cast<T*>(lines_.data());
  }

 private:
  struct alignas(64) Line {
    std::array<T, kFractalRows> elements;
  };
  std::vector<Line> lines_;
};

struct Scratch {
  Room<float> a, b, start, sums;
  Room<std::uint16_t> transposed;
  Room<std::int64_t> totals;
};

class Product {
 public:
  Product(const isa::Mmad& mmad, Context& context, Scratch& scratch)
      : mmad_(mmad),
        args_(mmad.args),
        context_(context),
        scratch_(scratch),
        c_(context.data(mmad.dst)),
        line_(isa::elements_per_block(mmad.a.dtype)),
        fractals_(ceil_div(args_.k, line_)),
        depth_(round_up(fractals_ * line_, kFractalRows)),
        group_elements_(round_up(args_.m, kFractalRows) * kFractalRows) {}

  void run() {
    a_ = widen_a();
    const Index groups = ceil_div(args_.n, kFractalRows);
    for (Index first = 0; first < groups; first += panel_.groups) {
      // A last panel of one group would leave too few sums to keep the multipliers busy.
      const Index left = groups - first;
      const Index count = left == 4 ? 2 : std::min(left, PanelProduct::kMaxGroups);
      panel_ = {.a = a_,
                .a_pitch = depth_ * kFractalRows,
                .b = widen_b(first, count),
                .b_pitch = depth_ * kFractalRows,
                .start = nullptr,
                .sums = scratch_.sums.data(count * group_elements_),
                .sums_pitch = group_elements_,
                .rows = args_.m,
                .depth = args_.k,
                .groups = count};
      if (is_float(mmad_.dst.dtype)) {
        add_floats(first);
      } else {
        add_integers(first);
      }
    }
  }

 private:
  Index a_index(Index row, Index k) const {
    return (row / kFractalRows * depth_ + round_down(k, kFractalRows) + row % kFractalRows) *
               kFractalRows +
           k % kFractalRows;
  }

  /// `count` elements from element `first` on, as the multipliers see them.
  void widen_part(const std::byte* from, Index first, DType type, Index count, float* to) const {
    if (type == DType::i4) {
      for (Index i = 0; i < count; ++i) to[i] = static_cast<float>(load_half_byte(from, first + i));
      return;
    }
    simd().widen(from + first * size_of(type), type, count, to);
    for (Index i = 0; args_.hf32 && i < count; ++i) to[i] = to_hf32(to[i], args_.hf32_ties_to_zero);
  }

  const float* widen_a() {
    const std::byte* from = context_.data(mmad_.a);
    const DType type = mmad_.a.dtype;
    const Index count = group_elements_ / kFractalRows * depth_;
    float* to = scratch_.a.data(count);
    if (line_ == kFractalRows && args_.m > 1) {
      simd().widen(from, type, count, to);
      return to;
    }
    const Index piece = std::min(line_, kFractalRows);
    for (Index row = 0; row < args_.m; ++row) {
      for (Index k = 0; k < args_.k; k += piece) {
        const Index fractal = row / kFractalRows * fractal_pitch_of_a(mmad_) + k / line_;
        const Index at =
            args_.m == 1 ? k : (fractal * kFractalRows + row % kFractalRows) * line_ + k % line_;
        widen_part(from, at, type, piece, to + a_index(row, k));
      }
    }
    return to;
  }

  /// As [group][k][16].
  const float* widen_b(Index first_group, Index groups) {
    const Simd& loops = simd();
    const DType type = mmad_.b.dtype;
    const std::byte* from = context_.data(mmad_.b) + first_group * kFractalBytes;
    const Index down = ceil_div(args_.n, kFractalRows) * kFractalBytes;
    const Index count = groups * depth_ * kFractalRows;
    float* to = scratch_.b.data(count);
    auto* transposed = reinterpret_cast<std::byte*>(scratch_.transposed.data(count));

    for (Index group = 0; group < groups; ++group) {
      for (Index i = 0; i < fractals_; ++i) {
        const std::byte* fractal = from + group * kFractalBytes + i * down;
        const Index at = (group * depth_ + i * line_) * kFractalRows;
        if (line_ == kFractalRows) {
          loops.transpose(fractal, transposed + 2 * at);
          continue;
        }
        Batch<float> room;
        const float* columns = room.data();
        widen_part(fractal, 0, type, line_ * kFractalRows, room.data());
        for (Index k = 0; k < line_; ++k) {
          for (Index col = 0; col < kFractalRows; ++col) {
            to[at + k * kFractalRows + col] = columns[col * line_ + k];
          }
        }
      }
    }
    if (line_ == kFractalRows) loops.widen(transposed, type, count, to);
    return to;
  }

  Index column_of(Index group, Index i) const { return group * kFractalRows + i % kFractalRows; }
  Index c_offset(Index group) const { return group * group_elements_ * mmad_.dst.element_bytes(); }

  const float* starting_floats(Index first_group) {
    const Index count = panel_.groups * group_elements_;
    const DType type = mmad_.dst.dtype;
    if (args_.accumulate) {
      return as_floats(c_ + c_offset(first_group), type, count, scratch_.start.data(count));
    }
    if (!args_.bias_tensor) return nullptr;
    float* start = scratch_.start.data(count);
    for (Index group = 0; group < panel_.groups; ++group) {
      const Index column = column_of(first_group + group, 0);
      std::array<float, kFractalRows> row{};
      simd().widen(context_.data(args_.bias_tensor) + column * size_of(type), type,
                   std::min(kFractalRows, args_.n - column), row.data());
      for (Index i = 0; i < group_elements_; i += kFractalRows) {
        std::ranges::copy(row, start + group * group_elements_ + i);
      }
    }
    return start;
  }

  /// In f64, where no sum of finite terms overflows. It stops at the first term that is not finite.
  double exact_sum(Index group, Index i) const {
    const float* b = panel_.b + group * panel_.b_pitch + i % kFractalRows;
    double sum = panel_.start != nullptr ? panel_.start[group * group_elements_ + i] : 0;
    for (Index k = 0; k < args_.k && std::isfinite(sum); ++k) {
      sum += double{a_[a_index(i / kFractalRows, k)]} * b[k * kFractalRows];
    }
    return sum;
  }

  void add_floats(Index first_group) {
    const Operand& dst = mmad_.dst;
    const Index used = args_.m * kFractalRows;
    panel_.start = starting_floats(first_group);
    // Products of f16 are too small to overflow f32. So nothing needs the old sums to explain an
    // event, and whole fractals can be summed where they lie.
    if (mmad_.a.dtype == DType::f16 && dst.dtype == DType::f32 && used == group_elements_) {
      panel_.sums = reinterpret_cast<float*>(c_ + c_offset(first_group));
      panel_.settles = true;
      panel_.saturates = context_.saturates();
      return simd().multiply(panel_);
    }
    simd().multiply(panel_);
    for (Index group = 0; group < panel_.groups; ++group) {
      const float* sums = panel_.sums + group * group_elements_;
      const Index offset = c_offset(first_group + group);
      note_events(sums, used, dst.dtype, context_, [&](Index i) -> std::optional<NumericEvent> {
        if (column_of(first_group + group, i) >= args_.n) return std::nullopt;
        const double exact = exact_sum(group, i);
        return event_if_finite(exact, advanced(dst, offset + i * dst.element_bytes()), exact);
      });
      simd().narrow(sums, used, dst.dtype, context_.saturates(), c_ + offset);
    }
  }

  void add_integers(Index first_group) {
    const DType type = mmad_.dst.dtype;
    const Index size = size_of(type);
    const Index used = args_.m * kFractalRows;
    std::int64_t* totals = scratch_.totals.data(panel_.groups * group_elements_);
    const auto for_each_sum = [&](const auto& visit) {
      for (Index group = 0; group < panel_.groups; ++group) {
        std::byte* c = c_ + c_offset(first_group + group);
        for (Index i = 0; i < used; ++i) {
          visit(group * group_elements_ + i, c + i * size, column_of(first_group + group, i));
        }
      }
    };

    const std::byte* bias = args_.bias_tensor ? context_.data(args_.bias_tensor) : nullptr;
    for_each_sum([&](Index i, const std::byte* c, Index column) {
      totals[i] = args_.accumulate ? load_integer(c, type) : 0;
      if (bias != nullptr && column < args_.n) totals[i] = load_integer(bias + column * size, type);
    });
    for (Index k = 0; k < args_.k; k += kExactDepth) {
      PanelProduct part = panel_;
      part.a += k * kFractalRows;
      part.b += k * kFractalRows;
      part.depth = std::min(kExactDepth, args_.k - k);
      simd().multiply(part);
      for_each_sum([&](Index i, const std::byte*, Index) {
        totals[i] += static_cast<std::int64_t>(part.sums[i]);
      });
    }
    const std::int64_t least = clamp_to(type, -HUGE_VAL);
    const std::int64_t most = clamp_to(type, HUGE_VAL);
    for_each_sum([&](Index i, std::byte* c, Index) {
      store_bits(c, std::clamp(totals[i], least, most), size);
    });
  }

  const isa::Mmad& mmad_;
  const MmadArgs& args_;
  Context& context_;
  Scratch& scratch_;
  std::byte* c_;
  Index line_;            ///< Elements along k in one fractal.
  Index fractals_;        ///< Along k.
  Index depth_;           ///< k, with the padding of the widened operands.
  Index group_elements_;  ///< Of c, in one group of 16 columns.
  const float* a_ = nullptr;
  PanelProduct panel_{};
};

}  // namespace

void run(const isa::Mmad& mmad, Context& context) {
  thread_local Scratch scratch;
  Product(mmad, context, scratch).run();
}

}  // namespace tiksim::values
