// Part of simd.cpp: between f32 and the narrower types. Highway's own conversions truncate, but for
// f16 on AVX2 and above, so the others are spelt out in integers.

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

template <class D>
HWY_INLINE hn::Vec<D> load_f16(D d, const std::uint16_t* from) {
  const hn::Rebind<hwy::float16_t, D> halves;
  return hn::PromoteTo(d, hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from)));
}

template <class D>
HWY_INLINE void store_f16(hn::Vec<D> value, D, std::uint16_t* to) {
  const hn::Rebind<hwy::float16_t, D> halves;
  hn::StoreU(hn::DemoteTo(halves, value), halves, reinterpret_cast<hwy::float16_t*>(to));
}

#else

template <class D>
HWY_INLINE hn::Vec<D> load_f16(D d, const std::uint16_t* from) {
  const hn::RebindToUnsigned<D> du;
  const auto bits = hn::PromoteTo(du, hn::LoadU(hn::Rebind<std::uint16_t, D>{}, from));
  const auto moved = hn::BitCast(d, hn::ShiftLeft<13>(bits & hn::Set(du, 0x7FFF)));
  const auto finite = moved * hn::Set(d, 0x1p112F);
  const auto special = moved | hn::Set(d, std::numeric_limits<float>::infinity());
  const auto magnitude = hn::IfThenElse(finite < hn::Set(d, 0x1p16F), finite, special);
  return hn::CopySignToAbs(magnitude, hn::BitCast(d, hn::ShiftLeft<16>(bits)));
}

template <class D>
HWY_INLINE void store_f16(hn::Vec<D> value, D d, std::uint16_t* to) {
  const hn::RebindToSigned<D> di;
  const hn::Rebind<std::uint16_t, D> halves;
  const auto magnitude = hn::Min(hn::Abs(value), hn::Set(d, 0x1p16F));

  // Adding a power of two 2^13 times as large rounds off all but f16's bits.
  const auto binade =
      hn::Max(magnitude, hn::Set(d, 0x1p-14F)) & hn::Set(d, std::numeric_limits<float>::infinity());
  const auto anchor = binade * hn::Set(d, 0x1p13F);
  const auto steps = hn::BitCast(di, magnitude + anchor) - hn::BitCast(di, anchor);
  const auto base = hn::ShiftRight<13>(hn::BitCast(di, binade)) - hn::Set(di, 113 << 10);
  const auto sign = hn::ShiftRight<16>(hn::BitCast(di, value)) & hn::Set(di, 0x8000);
  const auto bits = hn::IfThenElse(hn::RebindMask(di, hn::IsNaN(value)), hn::Set(di, 0x7E00),
                                   sign | (base + steps));
  hn::StoreU(hn::DemoteTo(halves, bits), halves, to);
}

#endif

template <class D>
HWY_INLINE hn::Vec<D> load_bf16(D d, const std::uint16_t* from) {
  const auto bits = hn::LoadU(hn::Rebind<std::uint16_t, D>{}, from);
  return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>{}, bits)));
}

template <class D>
HWY_INLINE void store_bf16(hn::Vec<D> value, D, std::uint16_t* to) {
  const hn::RebindToUnsigned<D> du;
  const hn::Rebind<std::uint16_t, D> halves;
  const auto bits = hn::BitCast(du, value);
  const auto odd = hn::ShiftRight<16>(bits) & hn::Set(du, 1);
  const auto rounded = hn::ShiftRight<16>(bits + hn::Set(du, 0x7FFF) + odd);
  hn::StoreU(hn::DemoteTo(halves, hn::BitCast(hn::RebindToSigned<D>{}, rounded)), halves, to);
}

template <class Byte>
void widen_bytes(const Byte* from, Index count, float* to) {
  for_each_vector(count, [=]<class D>(D d, Index i) HWY_ATTR {
    const auto bytes = hn::LoadU(hn::Rebind<Byte, D>{}, from + i);
    hn::StoreU(hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>{}, bytes)), d, to + i);
  });
}

void widen(const std::byte* from, DType type, Index count, float* to) {
  const auto* halves = reinterpret_cast<const std::uint16_t*>(from);
  switch (type) {
    case DType::f16:
      return for_each_vector(
          count, [=](auto d, Index i) HWY_ATTR { hn::StoreU(load_f16(d, halves + i), d, to + i); });
    case DType::bf16:
      return for_each_vector(count, [=](auto d, Index i) HWY_ATTR {
        hn::StoreU(load_bf16(d, halves + i), d, to + i);
      });
    case DType::f32:
      std::memcpy(to, from, count * sizeof(float));
      return;
    case DType::i8:
      return widen_bytes(reinterpret_cast<const std::int8_t*>(from), count, to);
    case DType::u8:
      return widen_bytes(reinterpret_cast<const std::uint8_t*>(from), count, to);
    default:
      refuse_type("a floating-point instruction", type);
  }
}

/// Gives every NaN the same bits; or under saturation makes it 0, and an overflow the largest value.
struct Settle {
  float limit = std::numeric_limits<float>::infinity();
  float for_nan = std::numeric_limits<float>::quiet_NaN();

  Settle(DType type, bool saturates) {
    if (!saturates) return;
    limit = largest(type);
    for_nan = 0;
  }

  template <class V>
  HWY_INLINE V operator()(V value) const {
    const hn::DFromV<V> d;
    return hn::IfThenElse(hn::IsNaN(value), hn::Set(d, for_nan),
                          hn::Min(hn::Max(value, hn::Set(d, -limit)), hn::Set(d, limit)));
  }
};

void narrow(const float* from, Index count, DType type, bool saturates, std::byte* to) {
  const Settle settle(type, saturates);
  const auto settled = [=](auto d, Index i) HWY_ATTR { return settle(hn::LoadU(d, from + i)); };
  auto* halves = reinterpret_cast<std::uint16_t*>(to);
  switch (type) {
    case DType::f16:
      return for_each_vector(
          count, [=](auto d, Index i) HWY_ATTR { store_f16(settled(d, i), d, halves + i); });
    case DType::bf16:
      return for_each_vector(
          count, [=](auto d, Index i) HWY_ATTR { store_bf16(settled(d, i), d, halves + i); });
    case DType::f32:
      return for_each_vector(count, [=](auto d, Index i) HWY_ATTR {
        hn::StoreU(settled(d, i), d, reinterpret_cast<float*>(to) + i);
      });
    default:
      refuse_type("a floating-point instruction", type);
  }
}

bool any_beyond(const float* values, Index count, float limit) {
  // Magnitudes order as their bits do, with NaN on top.
  const Floats d;
  const hn::RebindToSigned<Floats> di;
  auto top = hn::Zero(di);
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    top = hn::Max(top, hn::BitCast(di, hn::Abs(hn::LoadU(d, values + i))));
  }
  bool found = !hn::AllFalse(di, top > hn::BitCast(di, hn::Set(d, limit)));
  for (; i < count; ++i) found |= !(std::abs(values[i]) <= limit);
  return found;
}
