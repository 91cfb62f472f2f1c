// The math functions. Their values come from real instructions, but these are not the vendor's.
#include <fmt/core.h>

#include <numbers>

#include "ascendc/core.hpp"
#include "ascendc/library/workbench.hpp"

namespace tiksim::ascendc::library {
namespace {

using std::numbers::pi;

/// The highest power first.
Array polynomial(const Array& x, std::initializer_list<double> factors) {
  Array sum = x.filled(*factors.begin());
  for (const double factor : std::span(factors).subspan(1)) sum = sum * x + factor;
  return sum;
}

Array sign(const Array& x) { return clamp(clamp(x, 0x1p-126) * 0x1p126 * 0x1p23, 1); }

/// sin(x + shift * pi). The nearest multiple of pi comes off in three parts, each of which is
/// exact.
Array shifted_sine(const Array& x, double shift) {
  const Array turns = (x * (1 / pi) + shift).rounded(Round::round);
  Array rest = x;
  for (const double part : {3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7})
    rest = rest - (turns + -shift) * part;
  rest = rest * polynomial(rest * rest,
                           {-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1});
  const Array is_odd = turns - (turns * 0.5).rounded(Round::floor) * 2;
  return rest * (is_odd * -2 + 1);
}

/// Halving the angle three times leaves a short series.
Array arctangent(const Array& x) {
  Array t = clamp(x, 1e15);
  for (int i = 0; i < 3; ++i) t = t / (sqrt(t * t + 1) + 1);
  return t * polynomial(t * t, {8.0 / 9, -8.0 / 7, 8.0 / 5, -8.0 / 3, 8});
}

/// erfc(|x|), by the fit of Numerical Recipes (2nd edition, section 6.2), which is within 1.2e-7.
Array erfc_of_magnitude(const Array& x) {
  const Array z = abs(clamp(x, 11));
  const Array t = 2 / (z + 2);
  const Array fit = polynomial(t, {0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807,
                                   -0.18628806, 0.09678418, 0.37409196, 1.00002368, -1.26551223});
  return t * exp(fit - z * z);
}

Array half_of_exp(const Array& x) { return exp(x + -std::numbers::ln2); }

using Function = Array (*)(const Array&);

Function function_named(std::string_view name) {
  using X = const Array&;
  static const std::map<std::string_view, Function> kFunctions{
      {"Exp", [](X x) { return exp(x); }},
      {"Sin", [](X x) { return shifted_sine(x, 0); }},
      {"Cos", [](X x) { return shifted_sine(x, 0.5); }},
      {"Tan",
       [](X x) {
         const Array sine = shifted_sine(x, 0);
         return sine / shifted_sine(x, 0.5);
       }},
      {"Atan", arctangent},
      {"Asin",
       [](X x) {
         const Array above = x + 1;
         return arctangent(x / (sqrt((1 - x) * above) + 1)) * 2;
       }},
      {"Acos",
       [](X x) {
         const Array above = x + 1 + 1e-30;
         return arctangent(sqrt((1 - x) / above)) * 2;
       }},
      {"Sinh",
       [](X x) {
         const Array rising = half_of_exp(x);
         return rising - half_of_exp(-x);
       }},
      {"Cosh",
       [](X x) {
         const Array rising = half_of_exp(x);
         return rising + half_of_exp(-x);
       }},
      {"Tanh", [](X x) { return 1 - 2 / (exp(clamp(x, 20) * 2) + 1); }},
      {"Asinh",
       [](X x) {
         const Array size = abs(x);
         const Array result = log(size + sqrt(x * x + 1));
         return result * sign(x);
       }},
      {"Acosh",
       [](X x) {
         const Array above = x + 1;
         return log(x + sqrt((x + -1) * above));
       }},
      {"Atanh",
       [](X x) {
         const Array above = x + 1;
         return log(above / (1 - x)) * 0.5;
       }},
      {"Sigmoid", [](X x) { return 1 / (exp(-clamp(x, 88)) + 1); }},
      {"Erf",
       [](X x) {
         const Array size = 1 - erfc_of_magnitude(x);
         return size * sign(x);
       }},
      {"Erfc",
       [](X x) {
         const Array tail = erfc_of_magnitude(x);
         const Array side = sign(x);
         const Array base = 1 - side;
         return base + side * tail;
       }},
      {"Log", [](X x) { return log(x); }},
      {"Log2", [](X x) { return log(x) * std::numbers::log2e; }},
      {"Log10", [](X x) { return log(x) * std::numbers::log10e; }},
      {"Floor", [](X x) { return x.rounded(Round::floor); }},
      {"Ceil", [](X x) { return x.rounded(Round::ceil); }},
      {"Round", [](X x) { return x.rounded(Round::round); }},
      {"Trunc", [](X x) { return x.rounded(Round::to_zero); }},
      {"Sign", sign}};
  return kFunctions.at(name);
}

/// With one for a source that has to be widened.
Index arrays_of(Function function) {
  Workbench bench({}, 0, 0, {});
  function(bench.load({.dtype = DType::f16}));
  return bench.most_arrays();
}

}  // namespace
}  // namespace tiksim::ascendc::library

namespace tiksim::ascendc {

Index math_work_bytes(std::string_view name, Index count) {
  return library::arrays_of(library::function_named(name)) *
         round_up(count * size_of(DType::f32), kRepeatBytes);
}

void math(std::string_view name, const Operand& dst, const Operand& src, const Operand& work,
          Index work_bytes, Index count, const Call& at) {
  Core* core = Core::of_kind(CoreKind::vector, at);
  if (core == nullptr || count == 0) return;
  const library::Function function = library::function_named(name);
  const Operand space = work ? work : spare_space(Buffer::UB, DType::f32, at);
  if (!work) work_bytes = space.tensor->bytes;
  // A piece of 16 elements is a whole block of the narrowest type.
  const Index arrays = library::arrays_of(function);
  const Index piece = std::min(round_up(count, 16), round_down(work_bytes / arrays / 4, 16));
  if (piece == 0) {
    core->stop(Kind::capacity,
               fmt::format("it needs at least {} B of temporary space, but has {} B. Pass a larger "
                           "tensor, or leave more of UB free",
                           arrays * 64, work_bytes),
               at);
  }
  note("its instructions, and so its time, are tiksim's and not the vendor's", at);
  for (Index done = 0; done < count; done += piece) {
    library::Workbench bench(space, 4 * piece, std::min(piece, count - done), at);
    bench.store(advanced(dst, done * dst.element_bytes()),
                function(bench.load(advanced(src, done * src.element_bytes()))));
  }
}

}  // namespace tiksim::ascendc
