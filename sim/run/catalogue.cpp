#include "tiksim/catalogue.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/json.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/run.hpp"

namespace tiksim {
namespace {

std::optional<KernelDescription> accepted(const Kernel& kernel, const RunOptions& options) {
  try {
    return describe(kernel, options);
  } catch (const RequestError&) {
    return std::nullopt;
  }
}

KernelEntry entry_of(const Kernel& kernel, const std::vector<Chip>& chips) {
  KernelEntry entry{kernel.name, "", {}, {}};
  for (const Chip& chip : chips) {
    const auto description = accepted(kernel, {.chip = chip});
    if (!description) continue;
    entry.summary = description->summary;
    entry.chips.push_back(chip.name);
    if (std::ranges::count(description->params, "dtype", &Parameter::name) == 0) continue;
    for (const DType type : chip.dtypes) {
      if (accepted(kernel, {.chip = chip, .params = {{"dtype", std::string(name_of(type))}}})) {
        entry.dtypes[type].push_back(chip.name);
      }
    }
  }
  return entry;
}

std::vector<std::string> names_of(const std::vector<DType>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const DType type : types) names.emplace_back(name_of(type));
  return names;
}

/// "f16 f32; bf16 on 910b1 910b2", or empty for a kernel that has one type and runs everywhere.
std::string availability(const KernelEntry& kernel, std::size_t chip_count) {
  std::map<std::vector<std::string>, std::vector<DType>> types_by_chips;
  for (const auto& [type, chips] : kernel.dtypes) types_by_chips[chips].push_back(type);
  std::vector<std::string> parts;
  for (const auto& [chips, types] : types_by_chips) {
    parts.push_back(fmt::format("{}", fmt::join(names_of(types), " ")));
    if (chips.size() < chip_count) parts.back() += fmt::format(" on {}", fmt::join(chips, " "));
  }
  if (parts.empty() && kernel.chips.size() < chip_count) {
    return fmt::format("only on {}", fmt::join(kernel.chips, " "));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string cores_of(const Chip& chip) {
  return chip.split ? fmt::format("{} cube + {} vector cores", chip.cube_cores, chip.vector_cores)
                    : fmt::format("{} unified cores", chip.cube_cores);
}

std::string_view calibration_of(const Chip& chip) {
  return chip.calibrated ? "calibrated" : "not calibrated";
}

Json chip_json(const Chip& chip) {
  return {{"name", chip.name},
          {"description", chip.description},
          {"calibrated", chip.calibrated},
          {"clock_mhz", chip.clock_mhz},
          {"split", chip.split},
          {"cube_cores", chip.cube_cores},
          {"vector_cores", chip.vector_cores},
          {"dtypes", names_of(chip.dtypes)}};
}

}  // namespace

Catalogue catalogue() {
  Catalogue all;
  for (const std::string& name : builtin_chips()) all.chips.push_back(load_chip(name));
  for (const Kernel& kernel : registered_kernels())
    all.kernels.push_back(entry_of(kernel, all.chips));
  std::ranges::sort(all.kernels, {}, &KernelEntry::name);
  return all;
}

std::string to_text(const Catalogue& catalogue, Palette palette) {
  TableRows kernels;
  for (const KernelEntry& kernel : catalogue.kernels) {
    kernels.push_back({kernel.name, kernel.summary});
    const std::string where = availability(kernel, catalogue.chips.size());
    if (!where.empty()) kernels.push_back({"", palette.faint(where)});
  }
  TableRows chips;
  for (const Chip& chip : catalogue.chips) {
    chips.push_back({chip.name + (chip.name == kDefaultChip ? " (default)" : ""), cores_of(chip),
                     fmt::format("{} MHz", chip.clock_mhz), std::string(calibration_of(chip))});
  }
  return fmt::format("{}\n{}\n{}\n{}", palette.strong("Kernels"), table(kernels),
                     palette.strong("Chips"), table(chips, "llr"));
}

std::string to_text(const KernelDescription& kernel, Palette palette) {
  TableRows params;
  for (const Parameter& parameter : kernel.params) {
    std::string help = parameter.help;
    if (!parameter.accepts.empty()) help += palette.faint(" (" + parameter.accepts + ')');
    params.push_back({parameter.name, to_string(parameter.value), help});

    std::vector<std::string> values;
    values.reserve(parameter.candidates.size());
    for (const ParamValue& value : parameter.candidates) values.push_back(to_string(value));
    if (!values.empty()) {
      params.push_back(
          {"", "", palette.faint(fmt::format("tuned over {}", fmt::join(values, ", ")))});
    }
  }
  TableRows tensors;
  for (const TensorDescription& tensor : kernel.tensors) {
    tensors.push_back({tensor.name, std::string(name_of(tensor.role)),
                       std::string(name_of(tensor.dtype)),
                       tensor.shape == Shape{kAnyExtent} ? "any shape" : to_string(tensor.shape)});
  }
  TableRows steps;
  for (const std::string& step : kernel.host_steps) steps.push_back({step});

  const auto section = [&](std::string_view title, const TableRows& rows) {
    return rows.empty() ? "" : fmt::format("\n{}\n{}", palette.strong(title), table(rows));
  };
  return fmt::format("{}{}{}\n{}{}{}", palette.strong(kernel.name),
                     kernel.summary.empty() ? "" : ": ", kernel.summary,
                     section("Parameters", params), section("Tensors", tensors),
                     section("Host steps, untimed", steps));
}

std::string to_text(const Chip& chip, Palette palette) {
  TableRows rows;
  for (const ChipFigure& figure : figures_of(chip)) {
    rows.push_back({figure.key, fmt::format("{}", figure.value), figure.unit, figure.basis,
                    palette.faint(figure.source)});
  }
  return fmt::format("{}: {}\n{} at {} MHz, {}\nElement types: {}\n\n{}\n{}",
                     palette.strong(chip.name), chip.description, cores_of(chip), chip.clock_mhz,
                     calibration_of(chip), fmt::join(names_of(chip.dtypes), " "),
                     palette.strong("Figures, which --set KEY=VALUE overrides"), table(rows, "lr"));
}

std::string to_json(const Catalogue& catalogue) {
  Json json{{"format_version", kReportVersion}, {"kernels", Json::array()}};
  for (const KernelEntry& kernel : catalogue.kernels) {
    Json dtypes = Json::object();
    for (const auto& [type, chips] : kernel.dtypes) dtypes[std::string(name_of(type))] = chips;
    json["kernels"].push_back({{"name", kernel.name},
                               {"summary", kernel.summary},
                               {"chips", kernel.chips},
                               {"dtypes", dtypes}});
  }
  for (const Chip& chip : catalogue.chips) json["chips"].push_back(chip_json(chip));
  return json_text(json);
}

std::string to_json(const Chip& chip) {
  Json json{{"format_version", kReportVersion}};
  json.update(chip_json(chip));
  for (const Op op : kOps) {
    for (const DType type : chip.dtypes) {
      if (!chip.signatures[op].empty() && chip.has(op, type))
        json["instructions"][std::string(name_of(op))].push_back(name_of(type));
    }
  }
  for (const ChipFigure& figure : figures_of(chip)) {
    json["figures"][figure.key] = {{"value", figure.value},
                                   {"unit", figure.unit},
                                   {"basis", figure.basis},
                                   {"source", figure.source}};
  }
  return json_text(json);
}

}  // namespace tiksim
