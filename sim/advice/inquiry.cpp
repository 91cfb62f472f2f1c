#include "advice/inquiry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace tiksim::advice {
namespace {

constexpr std::size_t kLinesNamed = 3;

}  // namespace

void Waste::add(SiteId site, double cycles) {
  if (cycles < 1) return;
  const std::pair line{cycles, site};
  lines.insert(std::ranges::upper_bound(lines, line, std::greater{}), line);
}

double Waste::total() const {
  return std::accumulate(lines.begin(), lines.end(), 0.0,
                         [](double sum, const auto& line) { return sum + line.first; });
}

bool Waste::has(SiteId site) const {
  return std::ranges::any_of(lines, [=](const auto& line) { return line.second == site; });
}

Inquiry::Inquiry(const Evidence& evidence)
    : Evidence(evidence), replay_(machine.chip, launch, start, cycles) {}

bool Inquiry::has_room_without(Lane lane) const {
  double floor = 0;
  for (const CoreKind kind : kCoreKinds) {
    for (const Pipe pipe : kPipes) {
      // Transfers get quicker when others leave them more of the bandwidth.
      const bool is_shared = pipe == Pipe::MTE2 || pipe == Pipe::MTE3 || pipe == Pipe::FIX;
      if (Lane{kind, pipe} != lane && !is_shared)
        floor = std::max(floor, profile.busy({kind, pipe}));
    }
  }
  return matters(static_cast<double>(cycles) - floor);
}

Waste Inquiry::waste(const std::function<double(SiteId, const LineProfile&)>& wasted) const {
  Waste found;
  for (SiteId number = 0; const LineProfile& line : profile.lines) {
    if (line.count > 0) found.add(number, wasted(number, line) * profile.per_core(1, line.kind));
    ++number;
  }
  return found;
}

Location Inquiry::at(SiteId line, std::string label) const {
  Location location = machine.sites.locate(line);
  location.label = std::move(label);
  return location;
}

std::vector<Location> Inquiry::lines_of(const Waste& waste) const {
  std::vector<Location> locations;
  for (const auto& [wasted, line] : waste.lines) {
    if (locations.size() == kLinesNamed || wasted < waste.lines.front().first / 5) break;
    locations.push_back(
        at(line, fmt::format("{} cycles a core", with_commas(static_cast<Index>(wasted)))));
  }
  return locations;
}

void Inquiry::test(Proposal proposal, const Experiment& experiment) {
  if (remedies) {
    const auto remedy = std::ranges::find_if(*remedies, [&](const Remedy& each) {
      return each.topic == proposal.topic &&
             each.buffer.value_or(proposal.buffer) == proposal.buffer;
    });
    if (remedy == remedies->end()) return;
    proposal.fix = remedy->text;
  }
  const Cycle saved = replay_.saving(experiment);
  const auto rival = std::ranges::find(advice_, proposal.topic, &Advice::topic);
  if (saved <= (rival == advice_.end() ? 0 : rival->cycles)) return;
  if (rival != advice_.end()) advice_.erase(rival);
  advice_.push_back({proposal.topic, std::move(proposal.title),
                     proposal.evidence + (proposal.evidence.empty() ? "" : " ") + proposal.fix,
                     saved, std::move(proposal.locations)});
}

}  // namespace tiksim::advice
