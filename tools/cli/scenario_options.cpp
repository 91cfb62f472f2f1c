#include "scenario_options.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "tiksim/text.hpp"

namespace tiksim::cli {
namespace {

std::vector<Option> joined(std::vector<Option> first, const std::vector<Option>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void read_program_options(const Arguments& arguments, ProgramOptions& program) {
  const auto append = [](auto& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  append(program.sources, std::span(arguments.operands).subspan(1));
  append(program.include, arguments.all("include"));
  append(program.define, arguments.all("define"));
  if (!arguments.passed_on.empty()) program.args = arguments.passed_on;
  program.entry = arguments.text("entry").value_or(program.entry);
  program.run_in = arguments.text("run-in").value_or(program.run_in);
  program.call = arguments.text("call").value_or(program.call);
  for (const auto& [output, input] : arguments.assignments("alias"))
    program.aliases[output] = input;
  for (const auto& [name, form] : arguments.assignments("tensor")) program.tensors[name] = form;
}

/// Each value is a number for all outputs, or NAME=number for one.
void read_tolerance(const Arguments& arguments, const std::string& option,
                    std::optional<double>& for_all, std::map<std::string, Closeness>& by_output,
                    std::optional<double> Closeness::* part) {
  for (const std::string& word : arguments.all(option)) {
    const std::size_t equals = word.find('=');
    const Arguments value{
        .operands = {}, .options = {{option, {word.substr(equals + 1)}}}, .passed_on = {}};
    (equals == std::string::npos ? for_all : by_output[word.substr(0, equals)].*part) =
        value.number(option);
  }
}

bool is_on(const std::string& word) {
  const std::string state = lower_case(word);
  if (state == "on" || state == "off") return state == "on";
  throw RequestError(fmt::format("--auto-sync takes on or off, not '{}'", word));
}

}  // namespace

std::vector<Option> kernel_options(const std::vector<Option>& others) {
  return joined(
      {{"chip", "C", "a built-in chip or a chip file (default 910b3; for Python TIK, 910a)"},
       {"param,p", "NAME=VALUE", "a parameter of the kernel"},
       {"set", "KEY=VALUE", "override a figure of the chip"},
       {"include,I", "DIR", "a folder of Ascend C's headers, or of Python's modules"},
       {"define,D", "NAME[=VALUE]", "Ascend C: a macro"},
       {"entry", "NAME", "Ascend C: launch this __global__ function, with no main"},
       {"blocks", "N", "the blocks of that launch (default 1)"},
       {"tensor", "NAME=TYPE:SHAPE", "a pointer of the entry with no file, such as x=f16:8x1024"},
       {"call", "JSON", "Python TIK: the function's arguments, as a list or an object"},
       {"alias", "OUTPUT=INPUT", "Python TIK: an output that is the same memory as an input"}},
      others);
}

std::vector<Option> scenario_options(const std::vector<Option>& others) {
  return joined(
      kernel_options({
          {"in", "NAME=FILE", "an input, as .npy or .bin; the others are random"},
          {"expect", "NAME=FILE", "compare an output with a file"},
          {"rtol", "[NAME=]R",
           "the relative tolerance, as in numpy.allclose; of all outputs or one"},
          {"atol", "[NAME=]A", "the absolute tolerance"},
          {"auto-sync", "on|off", "order what the vendor's compiler orders (Ascend C: on)"},
          {"run-in", "DIR", "Ascend C: the folder in which main runs"},
          {"seed", "N", "for the random inputs (default 0)"},
          {"l2", "cold|warm", "warm: as the second of two launches (default cold)"},
          {"timing-only", "", "skip the values; the cycles are the same"},
          {"no-verify", "", "skip the comparison with the host reference"},
          {"suppress", "KIND,...", "count findings of these kinds without reporting them"},
          {"timeout", "SECONDS", "stop a run that takes longer; 0 for never"},
          {"max-instructions", "N", "stop a run that issues more"},
      }),
      others);
}

Scenario scenario_of(const Arguments& arguments) {
  Scenario scenario = scenario_for(arguments.operands.front());
  scenario.chip = arguments.text("chip").value_or(scenario.chip);
  for (const auto& [name, value] : arguments.assignments("param")) scenario.params[name] = value;
  for (const auto& [key, value] : arguments.assignments("set")) scenario.overrides[key] = value;
  for (const auto& [name, file] : arguments.assignments("in")) scenario.inputs[name] = file;
  for (const auto& [name, file] : arguments.assignments("expect")) scenario.expect[name] = file;
  for (const std::string& kinds : arguments.all("suppress")) {
    for (const std::string& kind : split(kinds, ',')) scenario.suppress.insert(parse_kind(kind));
  }
  if (const auto seed = arguments.integer("seed", 0)) scenario.seed = *seed;
  if (const auto l2 = arguments.text("l2")) scenario.l2 = parse_l2_start(*l2);
  if (const auto seconds = arguments.number("timeout")) scenario.timeout_seconds = seconds;
  if (const auto most = arguments.integer("max-instructions", 1)) scenario.max_instructions = most;
  if (arguments.has("timing-only")) scenario.timing_only = true;
  if (arguments.has("no-verify")) scenario.verify = false;
  read_tolerance(arguments, "rtol", scenario.rtol, scenario.compare, &Closeness::rtol);
  read_tolerance(arguments, "atol", scenario.atol, scenario.compare, &Closeness::atol);
  if (const auto state = arguments.text("auto-sync")) scenario.auto_sync = is_on(*state);
  if (const auto blocks = arguments.text("blocks"))
    scenario.params[std::string(kBlocksParameter)] = *blocks;
  read_program_options(arguments, scenario.program);
  return scenario;
}

Sweep sweep_of(const Arguments& arguments) {
  Arguments others = arguments;
  for (const char* option : {"chip", "param", "set", "blocks"}) others.options.erase(option);
  Sweep sweep{scenario_of(others)};
  if (const auto chips = arguments.text("chip"))
    sweep.vary({Axis::Of::chip, "chip", parse_values(*chips)});
  for (const auto& [name, values] : arguments.assignments("param")) {
    sweep.vary({Axis::Of::parameter, name, parse_values(values)});
  }
  for (const auto& [key, values] : arguments.assignments("set")) {
    sweep.vary({Axis::Of::figure, key, parse_values(values)});
  }
  for (const auto& [name, forms] : arguments.assignments("tensor")) {
    // Commas may also stand between the extents of one shape.
    const std::vector<std::string> values = parse_values(forms);
    if (values.size() == 1 || values[1].find(':') == std::string::npos) continue;
    sweep.base.program.tensors[name] = values[0];
    sweep.vary({Axis::Of::tensor, name, values});
  }
  if (const auto blocks = arguments.text("blocks"))
    sweep.vary({Axis::Of::parameter, std::string(kBlocksParameter), parse_values(*blocks)});
  return sweep;
}

Option workers_option() { return {"jobs,j", "N", "worker processes (default: one for each core)"}; }

int worker_count(const Arguments& arguments) {
  cpu_set_t allowed{};  // A batch scheduler may grant only some of the machine's cores.
  sched_getaffinity(0, sizeof(allowed), &allowed);
  const Index cores = std::clamp<Index>(CPU_COUNT(&allowed), 1, kMaxJobs);
  return static_cast<int>(arguments.integer("jobs", 1, kMaxJobs).value_or(cores));
}

}  // namespace tiksim::cli
