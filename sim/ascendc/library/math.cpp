// The math and activation functions.
#include <numbers>

#include "ascendc/library/functions.hpp"

namespace tiksim::ascendc::library {
namespace {

using std::numbers::pi;

/// The highest power first.
Array polynomial(const Array& x, std::initializer_list<double> factors) {
  Array sum = x * factors.begin()[0] + factors.begin()[1];
  for (const double factor : std::span(factors).subspan(2)) sum = std::move(sum) * x + factor;
  return sum;
}

Array sign(const Array& x) { return clamp(clamp(x, 0x1p-126) * 0x1p126 * 0x1p23, 1); }

Array minus_one_to_the(const Array& whole) {
  return (whole - rounded(whole * 0.5, Round::floor) * 2) * -2 + 1;
}

/// sin(x + shift * pi). The nearest multiple of pi comes off in three parts, each of which is
/// exact.
Array shifted_sine(const Array& x, double shift) {
  const Array turns = rounded(x * (1 / pi) + shift, Round::round);
  Array rest = x;
  for (const double part : {3.140625, 9.67502593994140625e-4, 1.509957990978376432e-7})
    rest = rest - (turns - shift) * part;
  rest = rest * polynomial(rest * rest,
                           {-1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1});
  return rest * minus_one_to_the(turns);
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

Array half_of_exp(const Array& x) { return exp(x - std::numbers::ln2); }

/// x * sigmoid(gate)
Array gated(const Array& x, Array gate) { return x / (exp(min(-std::move(gate), 88)) + 1); }

/// The approximation by tanh.
Array gelu(const Array& x) {
  const Array near = clamp(x, 20);
  return gated(x, (near * near * 0.044715 + 1) * near * std::sqrt(8 / pi));
}

Array power(const Array& base, const Array& exponent) {
  Workbench& bench = base.bench();
  const Array size = exp(log(max(abs(base), 0x1p-149)) * exponent);
  const Array whole = rounded(exponent, Round::round);
  const Array nan = bench.number(NAN);
  const Array of_negative = size * minus_one_to_the(whole);
  Array result = bench.where(exponent - whole, Compare::eq, 0, of_negative, nan);
  result = bench.where(base, Compare::lt, 0, result, size);
  const Array infinity = bench.number(INFINITY);
  Array of_zero = bench.where(exponent, Compare::lt, 0, infinity, size);
  of_zero = bench.where(exponent, Compare::gt, 0, bench.number(0), of_zero);
  return bench.where(base, Compare::eq, 0, of_zero, result);
}

using X = const Array&;

/// The formula takes one source or two, and then perhaps the call's number.
template <class Formula>
Function of_elements(Formula formula, DType type = DType::f32) {
  return {Function::Pieces::parts_of_a_row,
          [formula](Workbench& bench, const LibraryArgs& args) {
            const Array x = bench.load_row(args.src);
            if constexpr (std::is_invocable_v<Formula, X>) {
              bench.store(args.dst, 0, formula(x));
            } else if constexpr (std::is_invocable_v<Formula, X, double>) {
              bench.store(args.dst, 0, formula(x, args.alpha));
            } else if constexpr (std::is_invocable_v<Formula, X, X>) {
              bench.store(args.dst, 0, formula(x, bench.load_row(args.other)));
            } else {
              bench.store(args.dst, 0, formula(x, bench.load_row(args.other), args.alpha));
            }
          },
          type};
}

Array tangent(X x) {
  const Array sine = shifted_sine(x, 0);
  return sine / shifted_sine(x, 0.5);
}

Array arcsine(X x) {
  const Array above = x + 1;
  return arctangent(x / (sqrt((1 - x) * above) + 1)) * 2;
}

Array arccosine(X x) {
  const Array above = x + 1 + 1e-30;
  return arctangent(sqrt((1 - x) / above)) * 2;
}

/// cosh for a `side` of 1, and sinh for -1.
Array hyperbolic(X x, double side) {
  const Array rising = half_of_exp(x);
  return rising + half_of_exp(-x) * side;
}

Array area_sine(X x) {
  const Array size = abs(x);
  const Array result = log(size + sqrt(x * x + 1));
  return result * sign(x);
}

Array area_tangent(X x) {
  const Array above = x + 1;
  return log(above / (1 - x)) * 0.5;
}

Array error_function(X x) {
  const Array size = 1 - erfc_of_magnitude(x);
  return size * sign(x);
}

Array error_complement(X x) {
  const Array side = sign(x);
  const Array base = 1 - side;
  return base + side * erfc_of_magnitude(x);
}

Array gelu_by_parabola(X x) {
  const Array side = sign(x);
  const Array rest = min(abs(x) * 0.7071, 1.769) - 1.769;
  return ((rest * rest * -0.1444 + 0.5) * side + 0.5) * x;
}

Array exclusive_or(X x, X y) {
  Workbench& bench = x.bench();
  const Array not_both = bench.apply(Op::vnot, bench.apply(Op::vand, x, y));
  return bench.apply(Op::vand, bench.apply(Op::vor, x, y), not_both);
}

}  // namespace

Functions math_functions() {
  // clang-format off
  return {
    {"Exp",          of_elements([](X x) { return exp(x); })},
    {"Log",          of_elements([](X x) { return log(x); })},
    {"Log2",         of_elements([](X x) { return log(x) * std::numbers::log2e; })},
    {"Log10",        of_elements([](X x) { return log(x) * std::numbers::log10e; })},
    {"Power",        of_elements(power)},
    {"Sin",          of_elements([](X x) { return shifted_sine(x, 0); })},
    {"Cos",          of_elements([](X x) { return shifted_sine(x, 0.5); })},
    {"Tan",          of_elements(tangent)},
    {"Asin",         of_elements(arcsine)},
    {"Acos",         of_elements(arccosine)},
    {"Atan",         of_elements(arctangent)},
    {"Sinh",         of_elements([](X x) { return hyperbolic(x, -1); })},
    {"Cosh",         of_elements([](X x) { return hyperbolic(x, 1); })},
    {"Tanh",         of_elements([](X x) { return 1 - 2 / (exp(clamp(x, 20) * 2) + 1); })},
    {"Asinh",        of_elements(area_sine)},
    {"Acosh",        of_elements([](X x) { return log(x + sqrt(x * x - 1)); })},
    {"Atanh",        of_elements(area_tangent)},
    {"Erf",          of_elements(error_function)},
    {"Erfc",         of_elements(error_complement)},
    {"Floor",        of_elements([](X x) { return rounded(x, Round::floor); })},
    {"Ceil",         of_elements([](X x) { return rounded(x, Round::ceil); })},
    {"Round",        of_elements([](X x) { return rounded(x, Round::round); })},
    {"Trunc",        of_elements([](X x) { return rounded(x, Round::to_zero); })},
    {"Frac",         of_elements([](X x) { return x - rounded(x, Round::to_zero); })},
    {"Fmod",         of_elements([](X x, X y) { return x - rounded(x / y, Round::to_zero) * y; })},
    {"Sign",         of_elements(sign)},
    {"Xor",          of_elements(exclusive_or, DType::i16)},
    {"Sigmoid",      of_elements([](X x) { return 1 / (exp(min(-x, 88)) + 1); })},
    {"Silu",         of_elements([](X x) { return gated(x, x); })},
    {"Swish",        of_elements([](X x, double beta) { return gated(x, x * beta); })},
    {"Gelu",         of_elements(gelu)},
    {"FasterGelu",   of_elements([](X x) { return gated(x, x * 1.702); })},
    {"FasterGeluV2", of_elements(gelu_by_parabola)},
    {"GeGLU",        of_elements([](X x, X y) { return x * gelu(y); })},
    {"ReGlu",        of_elements([](X x, X y) { return x * max(y, 0); })},
    {"SwiGLU",       of_elements([](X x, X y, double beta) { return x * gated(y, y * beta); })}};
  // clang-format on
}

}  // namespace tiksim::ascendc::library
