// A saved run in the formats of other tools.
#pragma once

#include <filesystem>

#include "tiksim/trace/selection.hpp"

namespace tiksim::trace {

enum class Format : std::uint8_t { html, perfetto, msprof, vcd };

/// Throws RequestError.
Format parse_format(std::string_view name);

/// `run` is a run's folder, or its trace.db. `to` is a folder for `msprof`, and otherwise a file.
/// Throws RequestError.
void export_run(const std::filesystem::path& run, Format format, const std::filesystem::path& to,
                const CoreSet& cores = {}, const Window& window = {});

}  // namespace tiksim::trace
