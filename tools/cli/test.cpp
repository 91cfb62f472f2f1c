#include <algorithm>

#include "progress_line.hpp"
#include "scenario_options.hpp"
#include "tiksim/files.hpp"
#include "tiksim/regression.hpp"

namespace tiksim::cli {
namespace {

Exit test(const Arguments& arguments) {
  require_own_file(arguments.text("junit").value_or(""), "--junit", R"(<testsuite name="tiksim")");
  ProgressLine line;
  Index done = 0;
  const auto show = [&](const TestResult& result, Index total) {
    line.clear();
    print(to_text(result, Palette::of(stdout)));
    line.show(++done, total, "run");
  };
  const std::vector<TestResult> results = test_scenarios(
      {arguments.operands.begin(), arguments.operands.end()},
      {.update = arguments.has("update"), .workers = worker_count(arguments), .on_result = show});
  line.clear();
  print(summary_of(results) + '\n');
  if (const auto file = arguments.text("junit")) write_file(*file, {to_junit(results)});

  const auto worst = std::ranges::max(results, {}, &TestResult::status).status;
  if (worst == TestResult::Status::fault) return Exit::own_fault;
  if (worst == TestResult::Status::invalid) return Exit::request_wrong;
  return worst == TestResult::Status::failed ? Exit::kernel_wrong : Exit::ok;
}

}  // namespace

Command test_command() {
  return {"test",
          "PATH...",
          "Check scenarios' values, findings, budgets and baselines",
          {{"update", "", "rewrite the baselines"},
           {"junit", "FILE", "also write the results as JUnit XML"},
           workers_option()},
          test};
}

}  // namespace tiksim::cli
