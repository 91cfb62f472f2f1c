#include "scenario_options.hpp"
#include "tiksim/catalogue.hpp"
#include "tiksim/runner.hpp"

namespace tiksim::cli {
namespace {

Exit describe_subject(const Arguments& arguments) {
  const auto show = [&](const auto& subject) {
    print(arguments.has("json") ? to_json(subject) : to_text(subject, Palette::of(stdout)));
  };
  const std::string& name = arguments.operands.front();
  if (names_chip(name)) {
    const auto overrides = arguments.assignments("set");
    show(load_chip(name, {overrides.rbegin(), overrides.rend()}));
  } else {
    show(describe_scenario(scenario_of(arguments)));
  }
  return Exit::ok;
}

}  // namespace

Command describe_command() {
  return {"describe", "KERNEL|CHIP [SOURCE]...",
          "Show a kernel's parameters and tensors, or a chip's figures",
          kernel_options({{"json", "", "print JSON"}}), describe_subject};
}

}  // namespace tiksim::cli
