// The figures that a scenario last gave, kept in a text file beside it.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "tiksim/metrics.hpp"
#include "tiksim/scenario.hpp"

namespace tiksim {

struct Baseline {
  std::string model;  ///< The fingerprint of the chip model that gave these.
  Metrics metrics;
  std::map<std::string, std::string> checksums;
  std::map<std::string, std::string> tiling = {};  ///< Of an operator, by field.

  bool operator==(const Baseline&) const = default;
};

/// By the chip's name.
using Baselines = std::map<std::string, Baseline>;

/// "tall.baseline" for "tall.toml".
std::filesystem::path baseline_file(const std::filesystem::path& scenario);

/// Empty if there is no such file. Throws RequestError.
Baselines load_baselines(const std::filesystem::path& file);

/// Whether tiksim wrote the file, even if it no longer loads.
bool is_baseline(const std::filesystem::path& file);

void save_baselines(const std::filesystem::path& file, const Baselines& baselines);

struct Movement {
  std::string headline;  ///< "cycles +12.5%". Empty where nothing moved.
  std::string details;   ///< Old, new and the change of each figure.
};

/// What moved by more than `drift` allows.
Movement movement(const Baseline& before, const Baseline& now,
                  const std::map<std::string, Drift>& drift);

}  // namespace tiksim
