#include "tiksim/error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "tiksim/text.hpp"

namespace tiksim {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      const std::size_t cost = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j], cost);
    }
  }
  return row.back();
}

}  // namespace

std::string unknown_name_message(std::string_view what, std::string_view name,
                                 const std::vector<std::string>& accepted) {
  if (accepted.empty()) return fmt::format("unknown {} '{}'; there are none", what, name);
  // A shortened name is nearest to what it begins: 910b to 910b1, and not to 910a.
  const auto distance = [&](const std::string& known) {
    const bool shortened = name.size() >= 3 && lower_case(known).starts_with(lower_case(name));
    return shortened ? 0 : edit_distance(name, known);
  };
  const std::string& nearest = *std::ranges::min_element(accepted, {}, distance);
  const bool close = distance(nearest) <= std::max(name.size(), nearest.size()) / 2;
  return fmt::format("unknown {} '{}'{} Accepted: {}", what, name,
                     close ? fmt::format("; did you mean '{}'?", nearest) : ".",
                     fmt::join(accepted, ", "));
}

}  // namespace tiksim
