#pragma once

#include <set>

#include "chip/figures.hpp"
#include "chip/settings.hpp"

namespace tiksim::chip {

struct Range {
  double min = 0;
  double max = 0;
};

/// Hands out settings by key and checks each. The keys that were asked for are the known ones.
class Reader {
 public:
  Reader(const Settings& settings, std::string file)
      : settings_(settings), file_(std::move(file)) {}

  /// Figures must be there.
  double number(const std::string& key, std::string_view unit, Range range);
  Index whole(const std::string& key, std::string_view unit, Range range);
  /// The rest are false or empty where they are left out.
  bool flag(const std::string& key);
  std::string text(const std::string& key);
  Words words(const std::string& key);

  bool has(const std::string& key) const { return settings_.contains(key); }
  /// Accepts a key that this chip has no use for.
  void allow(const std::string& key) { known_.insert(key); }

  [[noreturn]] void reject(const std::string& key, const std::string& problem) const;

  /// Rejects unknown keys, then missing ones. Returns the figures, in the order of asking.
  std::vector<ChipFigure> finish();

 private:
  template <class T>
  const T* find(const std::string& key, std::string_view expected);

  const Settings& settings_;
  std::string file_;
  std::set<std::string> known_;
  Words missing_;
  std::vector<ChipFigure> figures_;
};

/// Reads the rates and latencies of a chip whose clock and paths are known.
ChipFigures read_figures(Reader& reader, const Chip& chip);

}  // namespace tiksim::chip
