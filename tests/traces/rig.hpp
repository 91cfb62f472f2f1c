// Small kernels, and a folder to trace them into.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tiksim/files.hpp"
#include "tiksim/run.hpp"
#include "tiksim/tik.hpp"
#include "tiksim/trace/export.hpp"
#include "tiksim/trace/inspect.hpp"
#include "tiksim/trace/record.hpp"
#include "workspace.hpp"

namespace tiksim::test {

using nlohmann::json;
using ::testing::HasSubstr;
namespace fs = std::filesystem;

/// Each of `blocks` blocks loads, doubles and stores `tiles` tiles of 4,096 f16, through `copies`
/// buffers. With `manual` it sets its own flags. It does so in lines 1003, 1005 and 1007.
void relay(Tik& tik);
inline constexpr Index kRelayTileBytes = 8192;

/// Line 2002 loads the 20 x 32 input x into the tensor a, as zN fractals.
void to_fractals_in_l1(Tik& tik);

/// The names of a kernel, its tensor and its file try to be more than text.
inline const std::string kAwkwardName = "=1+1,\"'</script><img src=x onerror=alert(1)>";
inline const std::string kAwkwardFile = "=awkward<b>.cpp";
inline const std::string kAwkwardSource =
    "</script><script>console.error(\"run\")</script><!-- {{data}}";

class Traced : public ::testing::Test {
 protected:
  Report record(const Kernel& kernel, RunOptions options = {}, const trace::Limits& limits = {}) {
    options.recorders.push_back(trace::trace_recorder(folder, limits));
    return run(kernel, options).report;
  }
  Report record_relay(std::map<std::string, ParamValue> params = {},
                      const trace::Limits& limits = {}) {
    // A cold start would outweigh so small a kernel.
    return record({"relay", relay},
                  {.chip = load_chip("910b3", {{"launch.cold_start_ns", "0"}}),
                   .params = std::move(params),
                   .timing_only = true},
                  limits);
  }
  void record_awkward();

  std::string text(const trace::Question& question) const {
    std::ostringstream out;
    trace::inspect(folder, question, {}, out);
    return out.str();
  }
  json ask(const trace::Question& question) const {
    std::ostringstream out;
    trace::inspect(folder, question, {.json = true}, out);
    return json::parse(out.str());
  }
  json instructions(const trace::Filter& filter = {}) const {
    return ask({trace::View::instructions, filter})["instructions"];
  }

  fs::path exported(trace::Format format, const std::string& name) const {
    trace::export_run(folder, format, scratch.path() / name);
    return scratch.path() / name;
  }

  ScratchFolder scratch;
  fs::path folder = scratch.path() / "run";
};

inline std::string contents(const fs::path& file) { return read_text(file, Index{1} << 30); }

inline Index total(const json& rows, const std::string& key) {
  Index sum = 0;
  for (const json& row : rows) sum += row.at(key).get<Index>();
  return sum;
}

}  // namespace tiksim::test
