#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "report/json.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/tune.hpp"

namespace tiksim {
namespace {

constexpr std::size_t kFaultyShown = 3;

std::string faulty_text(const Tuning& tuning, Palette palette) {
  if (tuning.faulty.empty()) return {};
  std::string text = fmt::format(
      "\n{}\n", palette.bad("Wrong at " + counted(std::ssize(tuning.faulty), "point") + ':'));
  for (std::size_t i = 0; i < std::min(tuning.faulty.size(), kFaultyShown); ++i) {
    text += indented(tuning.faulty[i], "  ");
  }
  return text;
}

}  // namespace

std::string to_text(const Tuning& tuning, std::size_t top, Palette palette) {
  const Report& best = tuning.best;
  if (tuning.ranking.empty()) {
    return fmt::format("{} on {}: {}\n{}", best.kernel.name, best.chip,
                       palette.bad("found no point that passes"), faulty_text(tuning, palette));
  }
  const double best_us = tuning.ranking.front().time_us;
  TableRows rows{tuning.names};
  rows[0].insert(rows[0].end(), {"time_us", "", "why it loses"});
  for (std::size_t i = 0; i < std::min(top, tuning.ranking.size()); ++i) {
    const Contender& contender = tuning.ranking[i];
    auto& row = rows.emplace_back(contender.values);
    row.insert(row.end(),
               {fmt::format("{:.2f}", contender.time_us),
                i == 0 ? "best" : percent_change(best_us, contender.time_us), contender.reason});
  }
  return fmt::format(
      "{} on {}: {}, {}{}\n{} for {} combinations; {} found not to fit\n\n{}{}\n{}\n",
      best.kernel.name, best.chip, palette.strong(fmt::format("{:.2f} us", best_us)),
      best.verified ? palette.good("verified") : palette.warning("not verified"),
      tuning.default_us
          ? fmt::format(", {} against the defaults", percent_change(*tuning.default_us, best_us))
          : "",
      counted(tuning.evaluated, "run"), with_commas(tuning.space), with_commas(tuning.unfit),
      table(rows, std::string(tuning.names.size() + 2, 'r')), faulty_text(tuning, palette),
      to_command(tuning.scenario));
}

std::string to_json(const Tuning& tuning, std::size_t top) {
  Json ranking = Json::array();
  for (std::size_t i = 0; i < std::min(top, tuning.ranking.size()); ++i) {
    const Contender& contender = tuning.ranking[i];
    ranking.push_back({{"params", json_of(tuning.names, contender.values)},
                       {"cycles", contender.cycles},
                       {"time_us", contender.time_us},
                       {"reason", contender.reason}});
  }
  return json_text({{"format_version", kReportVersion},
                    {"evaluated", tuning.evaluated},
                    {"space", tuning.space},
                    {"unfit", tuning.unfit},
                    {"default_us", tuning.default_us ? Json(*tuning.default_us) : Json()},
                    {"ranking", ranking},
                    {"faulty", tuning.faulty},
                    {"best", json_of(tuning.best)}});
}

}  // namespace tiksim
