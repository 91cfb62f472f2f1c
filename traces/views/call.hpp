#pragma once

#include "store/trace.hpp"
#include "views/printer.hpp"

namespace tiksim::trace {

/// An instruction, with the lines that lead to it.
struct Call {
  explicit Call(const Form& form);

  RawJson frames_json() const;
  /// "k.cpp:17 > copy.cpp:40"
  std::string frames_text() const;
  auto operator<=>(const Call&) const = default;

  std::vector<SourceLine> frames;
  Op op;
  std::string name;
};

}  // namespace tiksim::trace
