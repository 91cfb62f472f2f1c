// Reads the platform .ini files of a CANN installation.
#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <sstream>

#include "chip/settings.hpp"
#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim::chip {
namespace {

struct Entry {
  std::string text;
  int line = 0;
};

/// By "section.key" in lower case. Empty values are left out.
std::map<std::string, Entry> read_entries(std::string_view text) {
  std::map<std::string, Entry> entries;
  std::istringstream lines{std::string(text)};
  std::string section;
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    line = boost::trim_copy(line.substr(0, line.find_first_of("#;")));
    const std::size_t equals = line.find('=');
    if (line.starts_with('[') && line.ends_with(']')) {
      section = boost::trim_copy(line.substr(1, line.size() - 2));
    } else if (equals != std::string::npos && equals + 1 < line.size()) {
      const std::string key = section + "." + boost::trim_copy(line.substr(0, equals));
      entries[lower_case(key)] = {boost::trim_copy(line.substr(equals + 1)), number};
    }
  }
  return entries;
}

const Entry& entry_of(const std::map<std::string, Entry>& entries, std::string_view section,
                      std::string_view key, const std::string& file) {
  const auto found = entries.find(lower_case(fmt::format("{}.{}", section, key)));
  if (found != entries.end()) return found->second;
  throw RequestError(
      fmt::format("{}: a CANN platform file needs {} under [{}]", file, key, section));
}

}  // namespace

Platform identify_platform(std::string_view text, const std::string& file) {
  const std::map<std::string, Entry> entries = read_entries(text);
  return {entry_of(entries, "version", "SoC_version", file).text,
          entry_of(entries, "version", "Short_SoC_version", file).text};
}

Settings parse_platform(std::string_view text, const std::string& file) {
  const std::map<std::string, Entry> entries = read_entries(text);
  const auto number = [&](std::string_view section, std::string_view key, double unit = 1) {
    const auto& [digits, line] = entry_of(entries, section, key, file);
    const std::string place = fmt::format("{}:{}", file, line);
    const std::optional<double> value = parse_number<double>(digits);
    if (!value) {
      throw RequestError(fmt::format("{}: {} must be a number, not '{}'", place, key, digits));
    }
    return Setting{*value / unit, "documented", file, place};
  };

  Settings settings;
  settings["clock_mhz"] = number("AICoreSpec", "cube_freq");
  settings["capacity.l1_kib"] = number("AICoreSpec", "l1_size", 1024);
  settings["capacity.l0a_kib"] = number("AICoreSpec", "l0_a_size", 1024);
  settings["capacity.l0b_kib"] = number("AICoreSpec", "l0_b_size", 1024);
  settings["capacity.l0c_kib"] = number("AICoreSpec", "l0_c_size", 1024);
  settings["capacity.ub_kib"] = number("AICoreSpec", "ub_size", 1024);
  settings["l2.capacity_mib"] = number("SoCInfo", "l2_size", 1024 * 1024);

  // Files of unified chips give the separate counts as 0, or not at all.
  const auto count = [&](const std::string& key) {
    const auto found = entries.find("socinfo." + key);
    return number("SoCInfo",
                  found != entries.end() && found->second.text != "0" ? key : "ai_core_cnt");
  };
  settings["cores.cube"] = count("cube_core_cnt");
  settings["cores.vector"] = count("vector_core_cnt");
  return settings;
}

}  // namespace tiksim::chip
