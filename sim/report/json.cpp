// Each struct's fields are listed once, in a `map` function that both writes and reads them.
#include "report/json.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tiksim/error.hpp"
#include "tiksim/report_format.hpp"

namespace tiksim {
namespace {

/// A JSON value, and the way that data flows: into it, or out of it.
struct Node {
  Json& json;
  bool reading;

  Node operator[](std::string_view key) const {
    return {reading ? json.at(std::string(key)) : json[std::string(key)], reading};
  }
  bool has(std::string_view key) const { return json.contains(std::string(key)); }

  /// Reading leaves `value` alone if the key is absent, so that older files stay readable.
  template <class T>
  void operator()(std::string_view key, T& value) const {
    if (!reading || has(key)) map((*this)[key], value);
  }
};

// Values

template <class T>
  requires std::is_integral_v<T> || std::is_same_v<T, std::string>
void map(Node node, T& value) {
  if (node.reading) {
    node.json.get_to(value);
  } else {
    node.json = value;
  }
}

/// JSON has no number for NaN or infinity, so those go as strings.
void map(Node node, double& value) {
  if (node.reading) {
    value =
        node.json.is_string() ? std::stod(node.json.get<std::string>()) : node.json.get<double>();
  } else {
    node.json = std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value));
  }
}

template <class T>
void map(Node node, std::vector<T>& items) {
  if (node.reading) {
    items.resize(node.json.get_ref<const Json::array_t&>().size());
  } else {
    node.json = Json::array();
  }
  for (std::size_t i = 0; i < items.size(); ++i) map(Node{node.json[i], node.reading}, items[i]);
}

template <class T>
void map(Node node, std::optional<T>& value) {
  if (node.reading && !node.json.is_null()) value = T{};
  if (value) map(node, *value);
}

void map(Node node, ParamValue& value) {
  if (node.reading) {
    const Json& json = node.json;
    value = json.is_boolean()          ? ParamValue(false)
            : json.is_number_integer() ? ParamValue(Index{})
            : json.is_number_float()   ? ParamValue(0.0)
            : json.is_array()          ? ParamValue(Shape())
                                       : ParamValue(std::string());
  }
  std::visit([&](auto& held) { map(node, held); }, value);
}

// Enumerations, by name

template <class T, class Values, class Name>
void map_name(Node node, T& value, const Values& values, const Name& name) {
  if (!node.reading) {
    node.json = std::string(name(value));
    return;
  }
  const auto& text = node.json.get_ref<const std::string&>();
  for (const T& candidate : values) {
    value = candidate;
    if (name(candidate) == text) return;
  }
  throw std::invalid_argument(fmt::format("unknown name '{}'", text));
}

template <class Enum>
void map_enum(Node node, Enum& value, Enum last) {
  std::vector<Enum> values;
  for (int i = 0; i <= static_cast<int>(last); ++i) values.push_back(static_cast<Enum>(i));
  map_name(node, value, values, [](Enum each) { return name_of(each); });
}

void map(Node node, DType& type) { map_enum(node, type, kDTypes.back()); }
void map(Node node, Op& op) { map_enum(node, op, kOps.back()); }
void map(Node node, Kind& kind) { map_enum(node, kind, static_cast<Kind>(kKindCount - 1)); }
void map(Node node, TensorRole& role) { map_enum(node, role, TensorRole::workspace); }
void map(Node node, Advice::Topic& topic) { map_enum(node, topic, Advice::Topic::row_pitch); }
void map(Node node, CoreKind& kind) { map_enum(node, kind, CoreKind::vector); }
void map(Node node, L2Start& start) { map_enum(node, start, L2Start::warm); }

void map(Node node, Pipe& pipe) {
  std::vector<Pipe> pipes(kPipes.begin(), kPipes.end());
  pipes.push_back(Pipe::ALL);
  map_name(node, pipe, pipes, [](Pipe each) { return key_of(each); });
}

void map(Node node, Path& path) {
  std::vector<Path> paths;
  for (const Buffer from : kBuffers) {
    for (const Buffer to : kBuffers) paths.push_back({from, to});
  }
  map_name(node, path, paths, [](Path each) { return key_of(each); });
}

void map(Node node, CoreId& core) {
  if (!node.reading) {
    node.json = to_string(core);
    return;
  }
  const std::vector<std::string> words = split(node.json.get<std::string>(), ' ');
  Json kind = words.front();
  map(Node{kind, true}, core.kind);
  core.index = std::stoi(words.back());
}

// Objects

template <class Key, class T>
void map(Node node, std::vector<std::pair<Key, T>>& entries) {
  if (node.reading) {
    for (auto& [name, value] : node.json.get_ref<Json::object_t&>()) {
      Json key = name;
      auto& entry = entries.emplace_back();
      map(Node{key, true}, entry.first);
      map(Node{value, true}, entry.second);
    }
    return;
  }
  node.json = Json::object();
  for (auto& entry : entries) {
    Json key;
    map(Node{key, false}, entry.first);
    node(key.get<std::string>(), entry.second);
  }
}

template <class Key, class T>
void map(Node node, std::map<Key, T>& table) {
  std::vector<std::pair<Key, T>> entries(table.begin(), table.end());
  map(node, entries);
  table = {entries.begin(), entries.end()};
}

template <class T>
void map(Node node, PerPipe<T>& pipes) {
  for (const Pipe pipe : kPipes) node(key_of(pipe), pipes[pipe]);
}

// The report

void map(Node node, SourceLine& source) {
  node("file", source.file);
  node("line", source.line);
}

void map(Node node, Location& location) {
  node("file", location.file);
  node("line", location.line);
  node("core", location.core);
  node("pipe", location.pipe);
  node("block", location.block);
  node("execution", location.execution);
  node("label", location.label);
  node("calls", location.calls);
}

void map(Node node, Finding& finding) {
  node("kind", finding.kind);
  std::string severity(name_of(finding.severity()));
  node("severity", severity);
  finding.only_warns = severity == name_of(Severity::warning);
  node("message", finding.message);
  node("locations", finding.locations);
  node("count", finding.count);
}

void map(Node node, HostStepCost& step) {
  node("name", step.name);
  node("read_bytes", step.read_bytes);
  node("written_bytes", step.written_bytes);
  node("pass_us", step.pass_us);
}

void map(Node node, Advice& advice) {
  node("topic", advice.topic);
  node("title", advice.title);
  node("text", advice.text);
  node("cycles", advice.cycles);
  node("locations", advice.locations);
}

void map(Node node, Comparison::Difference& difference) {
  node("index", difference.index);
  node("got", difference.got);
  node("expected", difference.expected);
}

void map(Node node, Tolerance& tolerance) {
  node("rtol", tolerance.relative);
  node("atol", tolerance.absolute);
  node("of_largest", tolerance.of_largest);
  node("of_nearby", tolerance.of_nearby);
  if (node.reading || tolerance.of_nearby > 0) node("nearby_limit", tolerance.nearby_limit);
}

void map(Node node, Assumption& assumption) {
  node("figure", assumption.figure);
  node("share", assumption.share);
}

void map(Node node, LaunchTime& launch) {
  node("name", launch.name);
  node("blocks", launch.blocks);
  node("cycles", launch.cycles);
  node("time_us", launch.time_us);
  if (node.reading || !launch.limited_by.empty()) node("limited_by", launch.limited_by);
}

void map(Node node, Comparison& comparison) {
  node("tensor", comparison.tensor);
  node("against", comparison.against);
  node("elements", comparison.elements);
  node("mismatches", comparison.mismatches);
  node("non_finite", comparison.non_finite);
  node("max_error", comparison.max_error);
  node("tolerance", comparison.tolerance);
  node("first", comparison.first);
  node("lowest", comparison.lowest);
  node("highest", comparison.highest);
}

void map(Node node, ExplainStep& step) {
  node("depth", step.depth);
  node("element", step.element);
  node("description", step.description);
  node("location", step.location);
}

void map(Node node, PrintedTensor& printed) {
  node("location", printed.location);
  node("text", printed.text);
}

void map(Node node, TensorDescription& tensor) {
  node("name", tensor.name);
  node("role", tensor.role);
  node("dtype", tensor.dtype);
  node("shape", tensor.shape);
}

void map(Node node, Parameter& parameter) {
  node("name", parameter.name);
  node("value", parameter.value);
  node("default", parameter.default_value);
  node("help", parameter.help);
  node("accepts", parameter.accepts);
  node("candidates", parameter.candidates);
}

void map(Node node, KernelDescription& kernel) {
  node("kernel", kernel.name);
  node("summary", kernel.summary);
  node("params", kernel.params);
  node("tensors", kernel.tensors);
  node("host_steps", kernel.host_steps);
}

void map(Node node, PerStall<double>& stalls) {
  for (const Stall stall : kStalls) node(key_of(stall), stalls[stall]);
}

void map(Node node, PipeTime& time) {
  node("busy_us", time.busy_us);
  node("contended_us", time.contended_us);
  node("stall_us", time.stall_us);
}

void map(Node node, MemoryTraffic& memory) {
  std::optional<double> hit_rate = memory.l2_hit_rate();
  node("read_bytes", memory.read_bytes);
  node("l2_hit_bytes", memory.l2_hit_bytes);
  node("l2_hit_rate", hit_rate);
  node("hbm_read_bytes", memory.hbm_read_bytes);
  node("hbm_write_bytes", memory.hbm_write_bytes);
}

void map(Node node, CoreTime& time) {
  node("core", time.core);
  node("finish_cycle", time.finish_cycle);
}

void map(Node node, TimingReport& timing) {
  node("cycles", timing.cycles);
  node("time_us", timing.time_us);
  node("limiting_pipe", timing.limiting_pipe);
  node("pipes", timing.pipes);
  if (node.reading || !timing.pipes_by_kind.empty()) node("pipes_by_kind", timing.pipes_by_kind);
  node("memory", timing.memory);
  node("bank_conflict_cycles", timing.bank_conflict_cycles);
  node("cores", timing.cores);
}

/// The timing's keys lie at the top level. Where there is none, each of them is null.
void map_timing(Node node, std::optional<TimingReport>& timing) {
  if (node.reading && !node["cycles"].json.is_null()) timing = TimingReport{};
  if (timing) {
    map(node, *timing);
  } else if (!node.reading) {
    Json keys;
    TimingReport none;
    map(Node{keys, false}, none);
    for (const auto& entry : keys.items()) node.json[entry.key()] = nullptr;
  }
}

void map_param_values(Node node, std::vector<Parameter>& params) {
  std::vector<std::pair<std::string, ParamValue>> values;
  values.reserve(params.size());
  for (const Parameter& parameter : params) values.emplace_back(parameter.name, parameter.value);
  map(node, values);
  if (!node.reading) return;
  for (const auto& [name, value] : values) params.push_back({name, value, value, "", ""});
}

void map_buffers(Node node, PerBuffer<BufferUse>& buffers, Index BufferUse::* field) {
  for (const Buffer buffer : kBuffers) {
    if (buffer != Buffer::GM && buffer != Buffer::CMP) node(key_of(buffer), buffers[buffer].*field);
  }
}

void map(Node node, Report& report) {
  node("kernel", report.kernel.name);
  node("chip", report.chip);
  map_param_values(node["params"], report.kernel.params);
  node("l2", report.l2);
  node("seed", report.seed);
  node("timing_only", report.timing_only);
  node("calibrated", report.calibrated);
  if (!node.reading) node["passed"].json = report.passed();
  node("verified", report.verified);
  node("program_status", report.program_status);
  node("findings", report.findings);
  node("suppressed", report.suppressed);
  node("comparisons", report.comparisons);
  node("checksums", report.checksums);
  map_timing(node, report.timing);
  node("advice", report.advice);
  node("cores_available", report.cores_available);
  node("launches", report.launches);
  node("launch_list", report.launch_list);
  node("macs", report.macs);
  node("bytes", report.bytes);
  node("instructions", report.instructions);
  map_buffers(node["peak_bytes"], report.buffers, &BufferUse::peak_bytes);
  map_buffers(node["capacity_bytes"], report.buffers, &BufferUse::capacity);
  node("summary", report.kernel.summary);
  node("tensors", report.kernel.tensors);
  node("host_steps", report.kernel.host_steps);
  if (node.reading || !report.host_step_costs.empty())
    node("host_step_costs", report.host_step_costs);
  node("figures", report.figures);
  if (node.reading || !report.tiling.empty()) node("tiling", report.tiling);
  if (node.reading || report.library_share > 0) node("library_share", report.library_share);
  if (node.reading || !report.assumptions.empty()) node("assumptions", report.assumptions);
  node("notes", report.notes);
  node("printed", report.printed);
  node("explanation", report.explanation);
}

template <class T>
Json written_document(T value) {
  Json json{{"format_version", kReportVersion}};
  map(Node{json, false}, value);
  return json;
}

template <class T>
T read_document(std::string_view text) {
  constexpr int kMaxDepth = 32;
  // This pass keeps nothing, since a parser with a callback takes quadratic time to keep a list.
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxDepth) throw std::invalid_argument("it nests too deeply");
    return false;
  };
  try {
    std::ignore = Json::parse(text, limit_depth);
    Json json = Json::parse(text);
    if (json.at("format_version") != kReportVersion) {
      throw std::invalid_argument(fmt::format("its format_version is {}, and this tiksim reads {}",
                                              json["format_version"].dump(), kReportVersion));
    }
    T value;
    map(Node{json, true}, value);
    return value;
  } catch (const std::exception& error) {
    throw RequestError(fmt::format("not a report that tiksim can read: {}", error.what()));
  }
}

}  // namespace

Json json_of(const std::vector<std::string>& names, const std::vector<std::string>& values) {
  Json object = Json::object();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Json typed = values[i].starts_with('[') ? Json() : Json::parse(values[i], nullptr, false);
    object[names[i]] = typed.is_number() || typed.is_boolean() ? typed : Json(values[i]);
  }
  return object;
}

Json json_of(const Report& report) { return written_document(report); }

Json json_of(const KernelDescription& kernel) { return written_document(kernel); }

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_json(const Report& report) { return json_text(json_of(report)); }

std::string to_json(const KernelDescription& kernel) { return json_text(json_of(kernel)); }

Report parse_report(std::string_view json) { return read_document<Report>(json); }

KernelDescription parse_description(std::string_view json) {
  return read_document<KernelDescription>(json);
}

std::string error_json(std::string_view message, int status) {
  return json_text({{"format_version", 1}, {"error", message}, {"status", status}});
}

}  // namespace tiksim
