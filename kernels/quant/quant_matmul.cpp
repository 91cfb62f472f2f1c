// out = Q(x) x Q(y): what a number format costs in error, bytes and time.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "quant/device.hpp"
#include "quant/quantize.hpp"
#include "quant/reference.hpp"
#include "tiksim/tiles/limits.hpp"

namespace tiksim::quant {
namespace {

constexpr std::string_view kFiniteOnly = "The formats take finite values only";

/// Nearly normal, with a variance of 1: the sum of four even draws. None is tiny but 0.
void fill_bell(Array& tensor, Random& random) {
  for (float& value : tensor.as<float>()) {
    const std::uint64_t bits = random.bits();
    int sum = 0;
    for (unsigned shift = 0; shift < 64; shift += 16)
      sum += static_cast<std::uint16_t>(bits >> shift);
    value = static_cast<float>(sum - 2 * 65535) * (std::sqrt(3.0F) / 65536);
  }
}

void fill_draws(Array& tensor, Random& random) {
  for (float& value : tensor.as<float>())
    value = static_cast<float>(random.bits() >> 40U) * 0x1p-24F;
}

/// One operand's tensors.
struct Factor {
  Factor(Tik& tik, const std::string& name, const Shape& shape, const Format& its_format)
      : format(its_format),
        given(tik.input<float>(name, shape, {.generate = fill_bell})),
        draws(format.stochastic ? tik.input<float>(name + "_rand", shape, {.generate = fill_draws})
                                : tik.optional_input<float>(name + "_rand", shape)),
        quantized(tik.output<float>(name + "q", shape)) {}

  const Format& format;
  Gm<> given;
  Gm<> draws;
  Gm<> quantized;
};

void require_finite(Tik& tik, const Gm<>& tensor, std::string_view mend) {
  if (const auto bad = tiles::first_non_finite(tik, tensor))
    tik.refuse(fmt::format("{}. {}", *bad, mend));
}

/// The values decide the datapath, so --timing-only needs them too.
Quantized quantize_on_host(Tik& tik, const Factor& factor) {
  require_finite(tik, factor.given, kFiniteOnly);
  const auto step = [&] {
    const std::span<float> values = tik.writable(factor.quantized).as<float>();
    std::ranges::copy(tik.values(factor.given).as<float>(), values.begin());
    quantize(factor.format, factor.given.shape(), values,
             factor.draws ? tik.values(factor.draws).as<float>() : std::span<const float>());
  };
  tik.host_step(
      "quantize " + factor.given.name(),
      {.reads = {factor.given, factor.draws}, .writes = {factor.quantized}, .steers = true}, step);
  require_finite(tik, factor.quantized, "Scale the input down, so that it stays within f32");
  return {factor.format, tik.values(factor.quantized)};
}

Encoding choose_encoding(Tik& tik, std::optional<DType> wanted, const Quantized& x,
                         const Quantized& y) {
  if (!wanted) return narrowest_encoding(x, y);
  if (std::optional<Encoding> encoding = encoding_in(*wanted, x, y)) return std::move(*encoding);
  tik.refuse(fmt::format("{} cannot hold xq and yq exactly. Use datapath=auto, which gives {}",
                         name_of(*wanted), name_of(narrowest_encoding(x, y).type)));
}

void report_datapath(Tik& tik, const Encoding& encoding, const Packed& packed, const Quantized& x,
                     const Quantized& y) {
  tik.figure("datapath", std::string(name_of(encoding.type)));
  tik.figure("operand_bytes", packed.bytes());
  if (encoding.runs() > 1) tik.figure("runs", encoding.runs());
  if (encoding.type != DType::f32 || x.format.family == Family::unquantized) return;
  // These pass unrounded, and so explain a datapath that is wider than its format.
  const auto is_tiny = [](float value) { return value != 0 && std::abs(value) <= kTiny; };
  const Index tiny = (x.on_device ? 0 : std::ranges::count_if(x.values.as<float>(), is_tiny)) +
                     std::ranges::count_if(y.values.as<float>(), is_tiny);
  if (tiny > 0) tik.figure("tiny_values", tiny);
}

}  // namespace

TIKSIM_KERNEL(quant_matmul, tik) {
  tik.summary("out = Q(x) x Q(y), in one of nine number formats, on the narrowest exact datapath");
  tik.remedies({});  // No parameter changes the schedule.
  const Shapes shapes(tik);
  const Formats formats(tik);
  const std::optional<DType> wanted = parse_dtype(tik.param(
      "datapath", "auto", "the type of the operands in GM", {"auto", "i8", "f16", "bf16", "f32"}));
  // Quantizing takes a while, so what can be refused without the values is refused first.
  require_instructions(tik, DType::i8);
  tiles::require_steps(
      tik,
      {shapes.members, ceil_div(shapes.m, 256), ceil_div(shapes.n, 256), ceil_div(shapes.k, 256)},
      "Use a smaller problem");

  const Factor x(tik, "x", shapes.x, formats.x);
  const Factor y(tik, "y", shapes.y, formats.y);
  const Gm<> out = tik.output<float>("out", shapes.out);

  // y stands for the weights, which a framework quantizes once. x is new in every call.
  const bool on_device = formats.x.family == Family::integer && !wanted;
  if (on_device) require_finite(tik, x.given, kFiniteOnly);
  const Quantized xq =
      on_device ? Quantized{formats.x, tik.values(x.given), true} : quantize_on_host(tik, x);
  const Quantized yq = quantize_on_host(tik, y);
  const Encoding encoding = choose_encoding(tik, wanted, xq, yq);
  require_instructions(tik, encoding.type);
  const Packed packed(tik, shapes, encoding, on_device ? Gm<>() : x.quantized, y.quantized);
  report_datapath(tik, encoding, packed, xq, yq);

  if (on_device) launch_quantize(tik, x.quantized, packed, x.given, formats.x, encoding);
  launch_quantized_product(tik, out, formats.out, shapes, encoding, packed);

  if (!tik.computes_values()) return;
  expect_product(tik, out, formats, shapes, encoding, tik.values(x.quantized), yq.values);
  for (const Factor* factor : {&x, &y})
    expect_quantized(tik, factor->quantized, factor->format, factor->given, factor->draws);
  report_error(tik, shapes, tik.values(out), tik.values(x.given), tik.values(y.given));
}

}  // namespace tiksim::quant
