#include "tiksim/trace/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "export/exporters.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/saved_run.hpp"
#include "tiksim/text.hpp"

namespace tiksim::trace {
namespace {

/// The export looks just like the profiler's own files, so a mark tells the two apart.
void claim_folder(const std::filesystem::path& folder) {
  const std::filesystem::path mark = folder / ".tiksim-export";
  const auto is_profile = [](const std::filesystem::path& entry) {
    return extension_of(entry) == ".csv" || entry.filename() == "simulator";
  };
  if (is_directory(folder) && !exists(mark) &&
      std::any_of(std::filesystem::directory_iterator(folder), {}, is_profile)) {
    throw RequestError(
        fmt::format("'{}' may hold a real profile, which the export would replace. Choose another "
                    "folder, or delete it first",
                    folder.string()));
  }
  write_file(mark, {});
}

}  // namespace

Format parse_format(std::string_view name) {
  const std::vector<std::string> names{"html", "perfetto", "msprof", "vcd"};
  const auto found = std::ranges::find(names, lower_case(name));
  if (found == names.end()) throw RequestError(unknown_name_message("format", name, names));
  return static_cast<Format>(found - names.begin());
}

void export_run(const std::filesystem::path& run, Format format, const std::filesystem::path& to,
                const CoreSet& cores, const Window& window) {
  const Trace trace(run);
  if (format != Format::html) trace.require_timing();
  const std::filesystem::path file = Trace::file_of(run);
  for (const auto& own :
       {file, file.parent_path() / kReportFile, file.parent_path() / kScenarioFile}) {
    if (std::error_code ignored; std::filesystem::equivalent(own, to, ignored)) {
      throw RequestError(
          fmt::format("'{}' is part of the saved run; export under another name", to.string()));
    }
  }

  const Filter filter{.cores = cores, .window = window};
  if (format == Format::msprof) {
    claim_folder(to);
    write_msprof_metrics(trace, filter, to);
    write_msprof_simulator(trace, filter, to / "simulator");
    return;
  }
  require_own_file(to, "export",
                   format == Format::html  ? " · tiksim</title>"
                   : format == Format::vcd ? "$version tiksim "
                                           : R"("otherData":{"kernel":)");
  const auto write = format == Format::html  ? write_html
                     : format == Format::vcd ? write_vcd
                                             : write_perfetto;
  stream_file(to, [&](std::ostream& out) { write(trace, filter, out); });
}

}  // namespace tiksim::trace
