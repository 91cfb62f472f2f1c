#pragma once

#include <map>
#include <optional>

#include "tiksim/dsl/parameter.hpp"

namespace tiksim {

/// Reads the values that a user gave as the types that a kernel declares. A value that does not fit
/// throws RequestError.
class Parameters {
 public:
  explicit Parameters(const std::map<std::string, ParamValue>& given) : given_(given) {}

  Index integer(std::string_view name, Index fallback, std::string_view help, Range range);
  bool boolean(std::string_view name, bool fallback, std::string_view help);
  double real(std::string_view name, double fallback, std::string_view help);
  /// `canonical` may turn another spelling into one of `choices`.
  std::string choice(std::string_view name, std::string fallback, std::string_view help,
                     const std::vector<std::string>& choices,
                     std::string (*canonical)(const std::string&) = nullptr);
  std::vector<Index> list(std::string_view name, const std::vector<Index>& fallback,
                          std::string_view help, Range range);
  std::optional<Index> optional(std::string_view name, std::optional<Index> fallback,
                                std::string_view help, Range range);
  void tunable(std::string_view name, const std::vector<ParamValue>& candidates);

  const std::vector<Parameter>& declared() const { return declared_; }

 private:
  template <class Parse>
  ParamValue declare(Parameter parameter, const Parse& parse);

  const std::map<std::string, ParamValue>& given_;
  std::vector<Parameter> declared_;
};

}  // namespace tiksim
