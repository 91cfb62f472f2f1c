// The template parameters of an operator's entry. The host packs their values into the tiling key,
// from bit 0 up, and the kernel's build takes them out again.
#pragma once

#include <stdexcept>
#include <string>

#include "tiksim/ascendc/launch.hpp"
#include "type_numbers.h"

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
enum {
#define TIKSIM_ENUMERATOR(name, number, ...) C_DT_##name = (number),
  TIKSIM_DATA_TYPES(TIKSIM_ENUMERATOR)
#undef TIKSIM_ENUMERATOR
#define TIKSIM_ENUMERATOR(name, number) C_FORMAT_##name = (number),
      TIKSIM_FORMATS(TIKSIM_ENUMERATOR)
#undef TIKSIM_ENUMERATOR
};
// NOLINTEND(readability-identifier-naming)

namespace tiksim::ascendc {

/// The values that one parameter is declared with, or that a selection gives it.
struct TemplateValues {
  /// The first two start with a number of ranges, and each range with its two ends.
  enum Form : std::uint8_t { range, list, mix, as_they_are, kernel_type };
  static constexpr std::uint64_t kOfTensor = 1000;  ///< Stands for any type that a tensor has.

  template <class... Values>
  constexpr TemplateValues(const char* parameter, int width, int how, Values... given)
      : name(parameter),
        bits(width),
        form(static_cast<Form>(how)),
        count(sizeof...(Values)),
        words{static_cast<std::uint64_t>(given)...} {}

  /// Calls `found(value)` for each value in order, until that gives true.
  constexpr bool any(const auto& found) const {
    const std::size_t ends = form == range || form == mix ? 1 + 2 * words[0] : 0;
    for (std::size_t i = 1; i < ends; i += 2) {
      for (std::uint64_t value = words[i]; value <= words[i + 1]; ++value) {
        if (found(value)) return true;
      }
    }
    for (std::size_t i = ends; i < count; ++i) {
      if (found(words[i])) return true;
    }
    return false;
  }
  constexpr bool holds(std::uint64_t wanted) const {
    return any([&](std::uint64_t value) {
      return value == wanted || (form == as_they_are && value == kOfTensor);
    });
  }

  const char* name;
  int bits;
  Form form;
  std::size_t count;
  std::array<std::uint64_t, 128> words;
};

/// An integer goes into the key as its place among the declared values.
inline std::uint64_t pack_key(std::span<const TemplateValues> declared,
                              const std::vector<std::uint64_t>& values) {
  if (values.size() != declared.size()) {
    throw std::invalid_argument("GET_TPL_TILING_KEY has " + std::to_string(values.size()) +
                                " values, but ASCENDC_TPL_ARGS_DECL declares " +
                                std::to_string(declared.size()));
  }
  std::uint64_t key = 0;
  for (std::size_t i = declared.size(); i-- > 0;) {
    if (!declared[i].holds(values[i])) {
      throw std::invalid_argument("ASCENDC_TPL_ARGS_DECL does not declare " +
                                  std::to_string(values[i]) + " for " + declared[i].name);
    }
    std::uint64_t place = 0;
    declared[i].any([&](std::uint64_t value) { return value == values[i] || (++place, false); });
    key = key << declared[i].bits |
          (declared[i].form == TemplateValues::as_they_are ? values[i] : place);
  }
  return key;
}

constexpr std::uint64_t unpack_key(std::span<const TemplateValues> declared, std::uint64_t key,
                                   std::size_t parameter) {
  for (std::size_t i = 0; i < parameter; ++i) key >>= declared[i].bits;
  std::uint64_t field = key % (std::uint64_t{1} << declared[parameter].bits);
  if (declared[parameter].form == TemplateValues::as_they_are) return field;
  std::uint64_t found = 0;
  declared[parameter].any([&](std::uint64_t value) { return found = value, field-- == 0; });
  return found;
}

template <class... Values>
std::vector<std::uint64_t> as_words(Values... values) {
  return {static_cast<std::uint64_t>(values)...};
}

/// Tells the loader whether any selection holds the arguments of `key`, and which type it gives.
inline bool check_selection(
    std::span<const TemplateValues> declared, std::uint64_t key,
    std::initializer_list<std::initializer_list<TemplateValues>> selections) {
  for (const auto& selection : selections) {
    std::size_t parameter = 0;
    bool holds = true;
    KernelType type = KernelType::deduced;
    for (const TemplateValues& values : selection) {
      if (values.form == TemplateValues::kernel_type) {
        if (values.count > 0) type = static_cast<KernelType>(values.words[0]);
      } else if (parameter < declared.size()) {
        holds = holds && values.holds(unpack_key(declared, key, parameter++));
      }
    }
    if (holds) return register_selection(type);
  }
  return register_selection(std::nullopt);
}

/// Becomes whichever integer, bool or enum its parameter is.
struct TemplateArgument {
  template <class T>
  constexpr operator T() const {
    return static_cast<T>(value);
  }

  std::uint64_t value;
};

}  // namespace tiksim::ascendc

#define TIKSIM_VALUES(name, bits, ...) ::tiksim::ascendc::TemplateValues(#name, bits, __VA_ARGS__)
#define TIKSIM_AS_THEY_ARE(name, bits, ...) \
  TIKSIM_VALUES(name, bits, ::tiksim::ascendc::TemplateValues::as_they_are, __VA_ARGS__)
#define TIKSIM_IN_A_BYTE(name, ...) TIKSIM_AS_THEY_ARE(name, 8, __VA_ARGS__)

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_INPUT(index) ::tiksim::ascendc::TemplateValues::kOfTensor
#define ASCENDC_TPL_OUTPUT ASCENDC_TPL_INPUT
#define ASCENDC_TPL_AIV_ONLY ::tiksim::ascendc::KernelType::vector
#define ASCENDC_TPL_MIX_AIV_1_0 ::tiksim::ascendc::KernelType::vector
#define ASCENDC_TPL_AIC_ONLY ::tiksim::ascendc::KernelType::cube
#define ASCENDC_TPL_MIX_AIC_1_0 ::tiksim::ascendc::KernelType::cube
#define ASCENDC_TPL_MIX_AIC_1_1 ::tiksim::ascendc::KernelType::mixed_1_1
#define ASCENDC_TPL_MIX_AIC_1_2 ::tiksim::ascendc::KernelType::mixed_1_2

#define ASCENDC_TPL_UINT_DECL TIKSIM_VALUES
#define ASCENDC_TPL_UINT_SEL(name, ...) TIKSIM_VALUES(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) TIKSIM_AS_THEY_ARE(name, 1, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_DTYPE_DECL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_DTYPE_SEL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_DATATYPE_DECL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_DATATYPE_SEL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_FORMAT_DECL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_FORMAT_SEL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_KERNEL_TYPE_DECL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL TIKSIM_IN_A_BYTE
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) \
  TIKSIM_VALUES(type, 0, ::tiksim::ascendc::TemplateValues::kernel_type __VA_OPT__(, ) __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) ASCENDC_TPL_KERNEL_TYPE_SEL()
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) ASCENDC_TPL_KERNEL_TYPE_SEL()

#define ASCENDC_TPL_ARGS_DECL(type, ...) \
  static constexpr ::tiksim::ascendc::TemplateValues tiksim_template_parameters[] = {__VA_ARGS__};
#define ASCENDC_TPL_ARGS_SEL(...) {__VA_ARGS__}
#ifdef TILING_KEY_VAR
#define ASCENDC_TPL_SEL(...)                                              \
  static const bool tiksim_selected = ::tiksim::ascendc::check_selection( \
      tiksim_template_parameters, TILING_KEY_VAR, {__VA_ARGS__});
#else
#define ASCENDC_TPL_SEL(...)
#endif

#define GET_TPL_TILING_KEY(...) \
  ::tiksim::ascendc::pack_key(tiksim_template_parameters, ::tiksim::ascendc::as_words(__VA_ARGS__))
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
