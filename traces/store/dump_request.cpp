// The text of --dump, and the file name that repeats it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "tiksim/error.hpp"
#include "tiksim/text.hpp"
#include "tiksim/trace/record.hpp"

namespace tiksim::trace {
namespace {

constexpr std::array<std::string_view, 3> kLayoutNames{"zZ", "nZ", "zN"};

Layout parse_layout(const std::string& name) {
  // Letter case is all that tells nZ from the vendor's NZ, which is zN.
  if (name == "NZ" || name == "nz") return Layout::zN;
  const auto* found = std::ranges::find(kLayoutNames, name);
  if (found != kLayoutNames.end()) return static_cast<Layout>(found - kLayoutNames.begin());
  throw RequestError(
      unknown_name_message("layout", name, {kLayoutNames.begin(), kLayoutNames.end()}));
}

}  // namespace

Dump Dump::parse(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == 0 || at == std::string_view::npos) {
    throw RequestError(fmt::format("--dump takes TENSOR@LINE, such as x_ub@17, not '{}'", text));
  }
  const std::vector<std::string> items = split(text.substr(at + 1), ',');
  Dump dump{std::string(text.substr(0, at)), LinePattern::parse(items.front())};
  const std::map<std::string, std::optional<Index>*> numbers{{"block", &dump.block},
                                                             {"execution", &dump.execution},
                                                             {"rows", &dump.rows},
                                                             {"cols", &dump.cols}};
  for (const std::string& item : std::span(items).subspan(1)) {
    const std::string key = item.substr(0, item.find('='));
    const std::string value = item.substr(std::min(item.size(), key.size() + 1));
    if (key == "layout") {
      dump.layout = parse_layout(value);
    } else if (!numbers.contains(key)) {
      throw RequestError(unknown_name_message("field of --dump", key,
                                              {"block", "execution", "layout", "rows", "cols"}));
    } else if (const auto number = parse_number<Index>(value); number >= 0) {
      *numbers.at(key) = number;
    } else {
      throw RequestError(fmt::format("--dump: {} takes a whole number, not '{}'", key, value));
    }
  }
  if ((dump.rows || dump.cols) && !dump.layout) {
    throw RequestError("--dump: rows and cols go with a layout, such as layout=zN");
  }
  return dump;
}

std::string Dump::file_name() const {
  std::string name =
      fmt::format("{}@{}{}{}", tensor, line.file, line.file.empty() ? "" : ":", line.line);
  if (block) name += fmt::format(",block={}", *block);
  if (execution) name += fmt::format(",execution={}", *execution);
  if (layout) name += fmt::format(",layout={}", kLayoutNames[static_cast<std::size_t>(*layout)]);
  if (rows) name += fmt::format(",rows={}", *rows);
  if (cols) name += fmt::format(",cols={}", *cols);
  std::ranges::replace(name, '/', '_');
  return name + ".npy";
}

}  // namespace tiksim::trace
