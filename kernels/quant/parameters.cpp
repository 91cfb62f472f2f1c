#include "quant/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiksim/tiles/sizes.hpp"

namespace tiksim::quant {
namespace {

constexpr Index kMaxElements = Index{1} << 28;
constexpr Index kMaxRank = 8;
constexpr int kMaxExponentWidth = 8;

/// The keys of one operand.
class Keys {
 public:
  Keys(Tik& tik, std::string prefix, std::string operand)
      : tik_(tik), prefix_(std::move(prefix)), operand_(std::move(operand)) {}

  int integer(std::string_view key, int fallback, std::string_view help, Range range) const {
    return static_cast<int>(tik_.param(name(key), fallback, about(help), range));
  }
  int integer_or(std::string_view key, int none, std::string_view help, Range range) const {
    return static_cast<int>(tik_.optional_param(name(key), {}, about(help), range).value_or(none));
  }
  bool flag(std::string_view key, bool fallback, std::string_view help) const {
    return tik_.param(name(key), fallback, about(help));
  }

  int frac_width(int width) const {
    return integer_or("frac_width", width / 2, "bits after the point; none is half of the width",
                      {-32, 60});
  }

  Shape block_size(const Shape& fallback) const {
    const Shape size = tik_.list_param(
        name("block_size"), fallback,
        about("a block's rows and columns, or its columns alone; -1 is a whole axis"), {.min = -1});
    if (size.empty() || std::ranges::count(size, 0) > 0) {
      tik_.refuse(fmt::format("{} is {}, but needs sizes from 1, or -1, such as 1x16",
                              name("block_size"), to_string(size)));
    }
    return size;
  }

 private:
  std::string name(std::string_view key) const { return fmt::format("{}_{}", prefix_, key); }
  std::string about(std::string_view help) const { return fmt::format("{}: {}", operand_, help); }

  Tik& tik_;
  std::string prefix_;
  std::string operand_;
};

/// The keys of the formats that have an exponent.
void declare_exponent(const Keys& keys, const Shape& default_block, Format& format) {
  using enum Family;
  const Family family = format.family;
  if (family == log || family == block_log) {
    format.width = keys.integer("width", 4, "bits, with the sign", {2, kMaxExponentWidth + 1});
    format.exponent_width = format.width - 1;
  } else {
    const bool shared = family == block_fp;
    format.width = keys.integer("width", 8, "bits, with the sign", {2, 32});
    const int most = shared ? kMaxExponentWidth : std::min(kMaxExponentWidth, format.width - 1);
    format.exponent_width =
        keys.integer("exponent_width", shared ? most : std::min(most, format.width / 2),
                     "bits of the exponent", {1, most});
  }
  if (family == block_minifloat || family == block_log) {
    format.exponent_bias_width =
        keys.integer("exponent_bias_width", 8, "bits of each block's bias", {0, 16});
  } else {
    format.exponent_bias =
        keys.integer_or("exponent_bias", (1 << (format.exponent_width - 1)) - 1,
                        "taken from the exponent; none centres its range", {-127, 255});
  }
  if (family >= block_fp) format.block_size = keys.block_size(default_block);
}

Format declare_format(const Keys& keys, Family family, const Shape& default_block) {
  Format format{family};
  if (family == Family::integer) {
    format.width = keys.integer("width", 8, "bits, with the sign", {1, 32});
    format.frac_width = keys.frac_width(format.width);
  } else if (family == Family::binary) {
    format.stochastic = keys.flag("stochastic", false, "round by chance");
    format.scaled = !keys.flag("bipolar", true, "-1 and 1; false gives 0 and the mean magnitude");
  } else if (family == Family::ternary) {
    format.scaled = keys.flag("scaling_factor", true, "scale by the mean of the magnitudes kept");
  } else {
    declare_exponent(keys, default_block, format);
  }
  return format;
}

Format declare_output_format(Tik& tik) {
  const int width = static_cast<int>(
      tik.optional_param("data_out_width", {}, "out: bits of an integer to round down to", {1, 32})
          .value_or(0));
  const int frac_width = Keys(tik, "data_out", "out").frac_width(width);
  if (width > 0) return {Family::integer, width, frac_width, true};
  if (frac_width != 0) tik.refuse("data_out_frac_width needs a data_out_width");
  return {};
}

Shape declare_shape(Tik& tik, const std::string& input, const Shape& fallback,
                    std::string_view help) {
  const std::string name = input + "_shape";
  const std::optional<TensorForm> file = tik.given(input);
  const bool from_file = file && file->shape.size() > 1 && element_count(file->shape) > 0;
  const Shape shape = tik.list_param(name, from_file ? file->shape : fallback, help, {.min = 1});
  if (shape.size() < 2 || shape.size() > kMaxRank || element_count(shape) > kMaxElements) {
    tik.refuse(fmt::format("{} is {}, but needs 2 to {} extents and at most {} elements", name,
                           to_string(shape), kMaxRank, with_commas(kMaxElements)));
  }
  return shape;
}

/// The extent `back` places from the end. Missing leading axes count as 1.
Index extent_from_end(const Shape& shape, std::size_t back) {
  return back <= shape.size() ? shape[shape.size() - back] : 1;
}

/// The matrix of `operand` that is broadcast to a member of `out`.
Index source_member(const Shape& operand, const Shape& out, Index member) {
  Index source = 0;
  Index step = 1;
  for (std::size_t back = 3; back <= operand.size(); ++back) {
    source += member % extent_from_end(operand, back) * step;
    step *= extent_from_end(operand, back);
    member /= extent_from_end(out, back);
  }
  return source;
}

}  // namespace

Formats::Formats(Tik& tik) {
  const std::string name = tik.param("format", "integer", "the number format of x and y",
                                     {kFamilyNames.begin(), kFamilyNames.end()});
  const auto family =
      static_cast<Family>(std::ranges::find(kFamilyNames, name) - kFamilyNames.begin());
  x = declare_format({tik, "data_in", "x"}, family, {1, 16});
  y = declare_format({tik, "weight", "y"}, family, {16, 1});
  x.rounds_down = y.rounds_down = tik.param("floor", false, "round integer operands down");
  if (x.rounds_down && family != Family::integer)
    tik.refuse(fmt::format("floor is for format=integer, and the format is {}", name));
  out = declare_output_format(tik);
  if (tik.param("bypass", false, "quantize nothing, and multiply in f32")) x = y = out = {};
}

Shapes::Shapes(Tik& tik)
    : x(declare_shape(tik, "x", {256, tiles::size_in_files(tik, {{"y", -2}}).value_or(512)},
                      "[..., m, k]")),
      y(declare_shape(tik, "y", {x.back(), 256}, "[..., k, n]; leading axes broadcast")),
      out{extent_from_end(x, 2), y.back()},
      n(y.back()),
      k(x.back()) {
  const auto refuse = [&](const std::string& reason) {
    tik.refuse(
        fmt::format("x_shape is {} and y_shape is {}: {}", to_string(x), to_string(y), reason));
  };
  if (extent_from_end(y, 2) != k)
    refuse(fmt::format("x has {} columns, so y needs as many rows", k));
  for (std::size_t back = 3; back <= std::max(x.size(), y.size()); ++back) {
    const auto [of_x, of_y] = std::pair(extent_from_end(x, back), extent_from_end(y, back));
    if (of_x != of_y && of_x != 1 && of_y != 1)
      refuse(fmt::format("the leading extents {} and {} must be equal, or one be 1", of_x, of_y));
    out.insert(out.begin(), std::max(of_x, of_y));
  }
  if (element_count(out) > kMaxElements) {
    refuse(fmt::format("out would be {}, and the limit is {} elements", to_string(out),
                       with_commas(kMaxElements)));
  }
  m = element_count(y) == k * n ? element_count(x) / k : extent_from_end(x, 2);
  members = element_count(out) / (m * n);
}

Index Shapes::x_member(Index member) const { return source_member(x, out, member); }
Index Shapes::y_member(Index member) const { return source_member(y, out, member); }

}  // namespace tiksim::quant
