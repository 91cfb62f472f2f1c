#include "tiksim/trace/export.hpp"

#include "tiksim/files.hpp"
#include "trace_options.hpp"

namespace tiksim::cli {
namespace {

trace::Format format_of(const Arguments& arguments, const std::filesystem::path& to) {
  if (const auto name = arguments.text("format")) return trace::parse_format(*name);
  const std::string extension = extension_of(to);
  if (extension == ".html") return trace::Format::html;
  if (extension == ".json") return trace::Format::perfetto;
  if (extension == ".vcd") return trace::Format::vcd;
  throw RequestError("add --format html, perfetto, msprof or vcd");
}

Exit export_trace(const Arguments& arguments) {
  const std::string to = arguments.text("output").value_or("");
  if (to.empty()) throw RequestError("say where the export goes, as in -o report.html");
  const trace::Filter filter = filter_of(arguments);
  trace::export_run(arguments.operands[0], format_of(arguments, to), to, filter.cores,
                    filter.window);
  return Exit::ok;
}

}  // namespace

Command export_command() {
  return {"export",
          "DIR",
          "Turn a trace into an HTML report, or into a file for Perfetto, Insight or GTKWave",
          {{"format", "FORMAT", "html, perfetto, msprof or vcd (default: by .html, .json or .vcd)"},
           {"output,o", "PATH", "the file to write; for msprof, the folder"},
           core_option(),
           window_option()},
          export_trace};
}

}  // namespace tiksim::cli
