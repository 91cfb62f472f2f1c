// Finds a chip by name or file, and follows `extends`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "chip/figures.hpp"
#include "chip/settings.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace {

namespace fs = std::filesystem;
using chip::Setting;
using chip::Settings;

/// Real chips whose names resemble ours, but whose cores do not.
constexpr std::array kOtherGenerations{"03", "310b", "310p", "350", "950", "kirin"};

constexpr int kMaxExtends = 16;
constexpr Index kMaxFileBytes = 1 << 20;

const std::map<std::string, std::string_view>& builtin_texts() {
  static const std::map<std::string, std::string_view> kTexts{
#include "builtin_chips.inc"
  };
  return kTexts;
}

std::string plain_name(std::string_view name) {
  const std::string lower = lower_case(name);
  return lower.starts_with("ascend") ? lower.substr(6) : lower;
}

Setting text_setting(const std::string& text) { return {text, "", "", ""}; }

Settings resolve(const std::string& name_or_file, int depth);

/// Adds what the settings leave to the chip they extend. A changed chip does not inherit the claim
/// that its timing was checked.
Settings inherit(Settings settings, const fs::path& folder, int depth) {
  const auto extends = settings.extract("extends");
  if (!extends) return settings;
  const std::string& place = extends.mapped().place;
  const auto* parent = std::get_if<std::string>(&extends.mapped().value);
  if (parent == nullptr)
    throw RequestError(place + ": extends must be a chip's name or file, in quotes");
  if (depth == kMaxExtends) throw RequestError(place + ": extends goes round in a circle");
  Settings inherited =
      resolve(is_chip_file(*parent) ? (folder / *parent).string() : *parent, depth + 1);
  inherited.erase("calibrated");
  inherited["description"] = text_setting("derived from " + *parent);
  settings.merge(inherited);
  return settings;
}

/// Figures that nobody has published for this chip are assumed to be those of another.
void borrow_figures(Settings& settings) {
  const auto lender = settings.extract("assume_from");
  if (!lender) return;
  const auto& name = std::get<std::string>(lender.mapped().value);
  for (const auto& [key, setting] : resolve(name, 0)) {
    if (!std::holds_alternative<double>(setting.value)) continue;
    settings.emplace(key, Setting{setting.value, "assumed", "as on the " + name, setting.place});
  }
}

Settings resolve_builtin(std::string_view name) {
  const auto found = builtin_texts().find(plain_name(name));
  if (found == builtin_texts().end()) {
    const std::string plain = plain_name(name);
    if (std::ranges::any_of(kOtherGenerations,
                            [&](std::string_view other) { return plain.starts_with(other); })) {
      throw RequestError(
          fmt::format("tiksim does not model the chip '{}', nor its generation. It models {}", name,
                      fmt::join(builtin_chips(), ", ")));
    }
    throw RequestError(unknown_name_message("chip", name, builtin_chips()) +
                       ", or a .toml or .ini file");
  }
  Settings settings = chip::parse_toml(found->second, found->first + ".toml");
  settings["name"] = text_setting(found->first);
  borrow_figures(settings);
  return inherit(std::move(settings), {}, 0);
}

/// The built-in chip of the same name, or else the one that stands for the generation. The name
/// alone can mislead: "Ascend910B" is a chip of the first generation.
Settings timing_for(const chip::Platform& platform, const std::string& file) {
  if (builtin_texts().contains(plain_name(platform.soc))) return resolve_builtin(platform.soc);
  std::vector<std::string> generations;
  for (const auto& [name, text] : builtin_texts()) {
    const auto generation = chip::parse_toml(text, name).extract("generation");
    if (!generation) continue;
    generations.push_back(std::get<std::string>(generation.mapped().value));
    if (plain_name(generations.back()) != plain_name(platform.generation)) continue;
    Settings settings = resolve_builtin(name);
    settings.erase("calibrated");
    return settings;
  }
  throw RequestError(
      fmt::format("{}: {} is of the generation {}, which tiksim does not model. It models {}", file,
                  platform.soc, platform.generation, fmt::join(generations, ", ")));
}

Settings resolve_platform(const std::string& file) {
  const std::string text = read_text(file, kMaxFileBytes);
  const chip::Platform platform = chip::identify_platform(text, file);
  Settings builtin = timing_for(platform, file);
  Settings settings = chip::parse_platform(text, file);
  if (!std::get<bool>(builtin.at("cores.split").value))
    settings["cores.vector"] = settings.at("cores.cube");
  const auto differs = [&](const auto& entry) {
    return entry.second.value != builtin.at(entry.first).value;
  };
  if (std::ranges::any_of(settings, differs)) builtin.erase("calibrated");
  settings["name"] = text_setting(plain_name(platform.soc));
  settings["description"] = text_setting(fmt::format(
      "{}, with the timing of {}", platform.soc, std::get<std::string>(builtin.at("name").value)));
  settings.merge(builtin);
  return settings;
}

Settings resolve(const std::string& name_or_file, int depth) {
  if (!is_chip_file(name_or_file)) return resolve_builtin(name_or_file);
  if (extension_of(name_or_file) == ".ini") return resolve_platform(name_or_file);
  const fs::path file = name_or_file;
  Settings settings = chip::parse_toml(read_text(file, kMaxFileBytes), name_or_file);
  settings.emplace("name", text_setting(file.stem().string()));
  return inherit(std::move(settings), file.parent_path(), depth);
}

}  // namespace

std::vector<std::string> builtin_chips() {
  std::vector<std::string> names;
  for (const auto& [name, text] : builtin_texts()) names.push_back(name);
  return names;
}

std::string short_chip_name(std::string_view name_or_file) {
  return plain_name(fs::path(name_or_file).stem().string());
}

bool is_chip_file(std::string_view name_or_file) {
  return name_or_file.find_first_of("/.") != std::string_view::npos;
}

Chip load_chip(std::string_view name_or_file, const ChipOverrides& overrides) {
  const std::string name(name_or_file);
  Settings settings = resolve(name, 0);
  for (const auto& [key, text] : overrides) {
    if (!key.starts_with("reserved.") && !overrides.contains("calibrated"))
      settings.erase("calibrated");
    settings[key] = chip::parse_override(text);
  }
  return chip::build_chip(settings, name);
}

std::vector<ChipFigure> figures_of(const Chip& chip) { return chip.figures->listed; }

}  // namespace tiksim
