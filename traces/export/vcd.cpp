// A value change dump. Each pipe has a busy bit, its instruction's name and its source line, and
// each buffer the bytes in use.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "analysis/series.hpp"
#include "analysis/totals.hpp"
#include "export/exporters.hpp"
#include "tiksim/version.hpp"

namespace tiksim::trace {
namespace {

class Waves {
 public:
  enum class Type : std::uint8_t { bit, op, integer };

  static constexpr Index kIdle = -1;

  /// Returns its number. Signals of one core need not be declared together.
  std::uint32_t declare(CoreId core, std::string name, Type type) {
    signals_.push_back({core, std::move(name), type});
    change(0, signals_.size() - 1, type == Type::op ? kIdle : 0);
    return signals_.size() - 1;
  }

  /// Of two changes to a signal in one cycle, the later call wins.
  void change(Index cycle, std::uint32_t signal, Index value) {
    changes_.push_back({cycle, signal, static_cast<std::int32_t>(value)});
  }

  void write(const Trace& trace, std::ostream& out) {
    write_header(out);
    std::ranges::stable_sort(changes_, {}, place_of);
    std::vector<std::optional<std::int32_t>> values(signals_.size());
    Index now = -1;
    const auto move_to = [&](Index cycle) {
      if (cycle > now) out << '#' << std::llround(1e6 * trace.microseconds(now = cycle)) << '\n';
    };
    for (auto at = changes_.begin(); at != changes_.end(); ++at) {
      const bool overtaken = at + 1 != changes_.end() && place_of(at[1]) == place_of(*at);
      if (overtaken || values[at->signal] == at->value) continue;
      values[at->signal] = at->value;
      move_to(at->cycle);
      out << value_text(signals_[at->signal].type, at->value) << code_of(at->signal) << '\n';
    }
    move_to(trace.window().last);
  }

 private:
  struct Signal {
    CoreId core;
    std::string name;
    Type type;
  };

  struct Change {
    Index cycle;
    std::uint32_t signal;
    std::int32_t value;
  };

  static std::pair<Index, std::uint32_t> place_of(const Change& change) {
    return {change.cycle, change.signal};
  }

  static std::string code_of(std::uint32_t signal) {
    constexpr std::uint32_t kLetters = '~' - '!' + 1;
    std::string code;
    do {
      code += static_cast<char>('!' + signal % kLetters);
    } while ((signal /= kLetters) > 0);
    return code;
  }

  static std::string value_text(Type type, std::int32_t value) {
    if (type == Type::bit) return std::to_string(value);
    if (type == Type::integer) return fmt::format("b{:b} ", static_cast<std::uint32_t>(value));
    return fmt::format("s{} ", value == kIdle ? "-" : name_of(static_cast<Op>(value)));
  }

  void write_header(std::ostream& out) const {
    constexpr std::array kDeclarations{"wire 1", "string 1", "integer 32"};
    std::map<CoreId, std::string> scopes;
    for (std::uint32_t i = 0; i < signals_.size(); ++i) {
      const auto& [core, name, type] = signals_[i];
      scopes[core] += fmt::format("$var {} {} {} $end\n", kDeclarations[static_cast<int>(type)],
                                  code_of(i), name);
    }
    out << "$version tiksim " << version() << " $end\n$timescale 1ps $end\n";
    out << "$scope module chip $end\n";
    for (const auto& [core, variables] : scopes) {
      out << "$scope module " << name_of(core.kind) << core.index << " $end\n"
          << variables << "$upscope $end\n";
    }
    out << "$upscope $end\n$enddefinitions $end\n";
  }

  std::vector<Signal> signals_;
  std::vector<Change> changes_;
};

}  // namespace

void write_vcd(const Trace& trace, const Filter& filter, std::ostream& out) {
  using enum Waves::Type;
  Waves waves;
  std::map<std::pair<CoreId, Pipe>, std::array<std::uint32_t, 3>> lanes;
  const auto lane_of = [&](CoreId core, Pipe pipe) {
    const auto [lane, is_new] = lanes.try_emplace({core, pipe});
    if (is_new) {
      const std::string key(key_of(pipe));
      lane->second = {waves.declare(core, key + "_busy", bit), waves.declare(core, key + "_op", op),
                      waves.declare(core, key + "_line", integer)};
    }
    return lane->second;
  };
  for (const CoreId core : trace.cores()) {
    if (filter.cores.contains(core)) lane_of(core, Pipe::S);
  }
  trace.for_each(filter, [&](const Instruction& instruction) {
    const Form& form = *instruction.form;
    for_each_busy_span(instruction, [&](Pipe pipe, Index begin, Index end) {
      const auto [busy, name, line] = lane_of(instruction.block->core, pipe);
      waves.change(begin, busy, 1);
      waves.change(begin, name, static_cast<Index>(form.op));
      waves.change(begin, line, form.location->line);
      waves.change(end, busy, 0);
      waves.change(end, name, Waves::kIdle);
      waves.change(end, line, 0);
    });
  });
  for (const auto& [where, levels] : occupancy(trace, filter)) {
    const std::uint32_t signal =
        waves.declare(where.first, fmt::format("{}_bytes", key_of(where.second)), integer);
    for (const auto& [cycle, bytes] : levels) waves.change(cycle, signal, bytes);
  }
  waves.write(trace, out);
}

}  // namespace tiksim::trace
