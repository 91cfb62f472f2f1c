// Part of simd.cpp: the vector unit's floating-point arithmetic.

/// NaN wins, and +0 is above -0. CPUs differ on both, so neither is left to them.
template <class V>
HWY_INLINE V greater_of(V a, V b) {
  return hn::IfThenElse(a > b, a, hn::IfThenElse(b > a, b, hn::IfThenElse(a == b, a & b, a + b)));
}

template <class V>
HWY_INLINE V lesser_of(V a, V b) {
  return hn::IfThenElse(a < b, a, hn::IfThenElse(b < a, b, a | b));
}

/// e^x = 2^n e^r with |r| <= ln(2) / 2, and Taylor's series of degree 8 for e^r.
template <class V>
HWY_INLINE V exponential(V x) {
  const hn::DFromV<V> d;
  const hn::RebindToSigned<decltype(d)> di;
  const auto in_range = x > hn::Set(d, -104.0F);  // Below, the result is 0.
  const V bounded = hn::IfThenElseZero(in_range, hn::Min(x, hn::Set(d, 89.0F)));

  const V anchor = hn::Set(d, 0x1.8p23F);  // Adding it rounds to a whole number.
  const V anchored = fused(bounded, hn::Set(d, 0x1.715476p0F), anchor);
  const V n = anchored - anchor;
  const V r_high = fused(n, hn::Set(d, -0x1.62E4p-1F), bounded);
  const V r_low = n * hn::Set(d, -0x1.7F7D1Cp-20F);
  const V r = r_high + r_low;

  V series = hn::Set(d, 1.0F / 40320);
#pragma GCC unroll 6
  for (const float factorial : {5040.0F, 720.0F, 120.0F, 24.0F, 6.0F, 2.0F}) {
    series = fused(series, r, hn::Set(d, 1 / factorial));
  }
  V result = hn::Set(d, 1.0F) + (r_high + fused(r * r, series, r_low));

  // Two factors, as 2^n itself may be out of range.
  const auto power = hn::BitCast(di, anchored) - hn::BitCast(di, anchor);
  const auto half_power = hn::ShiftRight<1>(power);
  result = result * hn::BitCast(d, hn::ShiftLeft<23>(half_power + hn::Set(di, 127)));
  result = result * hn::BitCast(d, hn::ShiftLeft<23>(power - half_power + hn::Set(di, 127)));
  return hn::IfThenElse(in_range, result, hn::IfThenElseZero(hn::IsNaN(x), x));
}

template <Formula kFormula, class V>
HWY_INLINE V evaluate(V a, V b) {
  if constexpr (kFormula == Formula::add) return a + b;
  if constexpr (kFormula == Formula::subtract) return a - b;
  if constexpr (kFormula == Formula::multiply) return a * b;
  if constexpr (kFormula == Formula::divide) return a / b;
  if constexpr (kFormula == Formula::max) return greater_of(a, b);
  if constexpr (kFormula == Formula::min) return lesser_of(a, b);
  if constexpr (kFormula == Formula::exp) return exponential(a);
  if constexpr (kFormula == Formula::sqrt) return hn::Sqrt(a);
  if constexpr (kFormula == Formula::abs) return hn::Abs(a);
}

template <Formula kFormula>
void apply_formula(FormulaInputs in, Index count, float* results) {
  const Index b_step = in.b_is_scalar ? 0 : 1;
  for_each_vector(count, [=](auto d, Index i) HWY_ATTR {
    const auto result = evaluate<kFormula>(hn::LoadU(d, in.a + i), hn::LoadU(d, in.b + i * b_step));
    hn::StoreU(result, d, results + i);
  });
}

template <Formula kFormula, DType kType>
Index apply_to_repeats(const WholeRepeats& given) {
  constexpr Index kVectorBytes = kLanes * size_of(kType);
  constexpr Index kVectors = kRepeatBytes / kVectorBytes;
  const Floats d;
  const hn::RebindToSigned<Floats> di;
  const auto load_vector = [&](const std::byte* from) HWY_ATTR {
    if constexpr (kType == DType::f16) {
      return load_f16(d, reinterpret_cast<const std::uint16_t*>(from));
    } else {
      return hn::LoadU(d, reinterpret_cast<const float*>(from));
    }
  };
  WholeRepeats work = given;
  for (Index repeat = 0; repeat < work.repeats; ++repeat) {
    hn::Vec<Floats> results[kVectors];
    auto top = hn::Zero(di);
#pragma GCC unroll 8
    for (Index v = 0; v < kVectors; ++v) {
      results[v] = evaluate<kFormula>(load_vector(work.a + v * kVectorBytes),
                                      load_vector(work.b + v * kVectorBytes));
      top = hn::Max(top, hn::BitCast(di, hn::Abs(results[v])));
    }
    if (!hn::AllFalse(di, top > hn::BitCast(di, hn::Set(d, largest(kType))))) return repeat;
#pragma GCC unroll 8
    for (Index v = 0; v < kVectors; ++v) {
      if constexpr (kType == DType::f16) {
        store_f16(results[v], d, reinterpret_cast<std::uint16_t*>(work.dst) + v * kLanes);
      } else {
        hn::StoreU(results[v], d, reinterpret_cast<float*>(work.dst) + v * kLanes);
      }
    }
    work.dst += work.dst_step;
    work.a += work.a_step;
    work.b += work.b_step;
  }
  return work.repeats;
}

void apply(Formula formula, const FormulaInputs& inputs, Index count, float* results) {
  using enum Formula;
  static constexpr std::array kLoops{
      apply_formula<add>,    apply_formula<subtract>, apply_formula<multiply>,
      apply_formula<divide>, apply_formula<max>,      apply_formula<min>,
      apply_formula<exp>,    apply_formula<sqrt>,     apply_formula<abs>};
  kLoops[static_cast<std::size_t>(formula)](inputs, count, results);
}

template <DType kType>
Index apply_while_finite_as(Formula formula, const WholeRepeats& work) {
  using enum Formula;
  static constexpr std::array kLoops{
      apply_to_repeats<add, kType>,      apply_to_repeats<subtract, kType>,
      apply_to_repeats<multiply, kType>, apply_to_repeats<divide, kType>,
      apply_to_repeats<max, kType>,      apply_to_repeats<min, kType>,
      apply_to_repeats<exp, kType>,      apply_to_repeats<sqrt, kType>,
      apply_to_repeats<abs, kType>};
  return kLoops[static_cast<std::size_t>(formula)](work);
}

Index apply_while_finite(Formula formula, const WholeRepeats& work) {
  return work.type == DType::f16 ? apply_while_finite_as<DType::f16>(formula, work)
                                 : apply_while_finite_as<DType::f32>(formula, work);
}

template <Formula kFormula>
void fold_with(const float* values, Index pairs, float* results) {
  for_each_vector(pairs, [=](auto d, Index i) HWY_ATTR {
    auto even = hn::LoadU(d, values + 2 * i);
    auto odd = hn::LoadU(d, values + 2 * i + hn::Lanes(d));
#if HWY_TARGET != HWY_SCALAR
    if constexpr (hn::MaxLanes(d) > 1) {
      const auto low = even;
      even = hn::ConcatEven(d, odd, low);
      odd = hn::ConcatOdd(d, odd, low);
    }
#endif
    hn::StoreU(evaluate<kFormula>(even, odd), d, results + i);
  });
}

void fold_pairs(Formula formula, const float* values, Index pairs, float* results) {
  if (formula == Formula::max) return fold_with<Formula::max>(values, pairs, results);
  if (formula == Formula::min) return fold_with<Formula::min>(values, pairs, results);
  fold_with<Formula::add>(values, pairs, results);
}

Index find(const float* values, Index count, float wanted) {
  const Floats d;
  Index first = count;
  for (Index i = count - kLanes; i >= 0; i -= kLanes) {  // Backwards, to leave no branch to guess.
    const Index lane = hn::FindFirstTrue(d, hn::LoadU(d, values + i) == hn::Set(d, wanted));
    first = lane < 0 ? first : i + lane;
  }
  return first;
}
