#include "views/call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "store/sources.hpp"
#include "views/json_string.hpp"

namespace tiksim::trace {

Call::Call(const Form& form) : frames(frames_of(*form.location)), op(form.op), name(form.name()) {}

RawJson Call::frames_json() const {
  std::vector<std::string> objects;
  objects.reserve(frames.size());
  for (const auto& [file, line] : frames) {
    objects.push_back(fmt::format(R"({{"file": {}, "line": {}}})", json_string(file), line));
  }
  return {fmt::format("[{}]", fmt::join(objects, ", "))};
}

std::string Call::frames_text() const {
  std::string text;
  for (const SourceLine& frame : frames) text += (text.empty() ? "" : " > ") + short_place(frame);
  return text;
}

}  // namespace tiksim::trace
