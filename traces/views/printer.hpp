// A view lists its figures once, and this prints them as text or as one JSON object.
#pragma once

#include <algorithm>
#include <functional>
#include <variant>

#include "tiksim/trace/inspect.hpp"

namespace tiksim::trace {

/// JSON that is ready to print.
struct RawJson {
  std::string text;
};

using Cell = std::variant<std::monostate, Index, double, std::string, RawJson>;

inline Cell cell(std::string_view text) { return std::string(text); }

struct Column {
  enum class Style : std::uint8_t {
    words,
    number,
    amount,  ///< A number that text leaves out where it is 0.
    share,   ///< A fraction, which text shows as a bar.
  };

  std::string_view key;    ///< Empty for a column that JSON leaves out.
  std::string_view title;  ///< Empty for one that text leaves out.
  Style style = Style::number;
};

class Printer {
 public:
  Printer(const Presentation& presentation, std::ostream& out);

  const Palette& palette() const { return presentation_.palette; }
  bool is_json() const { return presentation_.json; }
  /// How many rows of a table are printed.
  Index limit() const { return limit_; }

  /// Only in JSON.
  void fact(std::string_view key, const Cell& value);
  /// Only in text.
  void say(std::string_view text);

  /// Text leaves out a table without rows, and every column without a value.
  void begin_table(std::string_view key, std::string_view title, std::vector<Column> columns);
  void row(const std::vector<Cell>& cells);
  bool is_full() const { return rows_ >= limit_; }
  void leave_out(Index rows) { left_out_ += rows; }
  void end_table();

  bool is_blank() const { return !opened_; }
  void finish();

 private:
  void begin_member(std::string_view key);
  void print_text_table();

  Presentation presentation_;
  std::ostream& out_;
  Index limit_;
  bool opened_ = false;

  std::string_view key_;
  std::string title_;
  std::vector<Column> columns_;
  TableRows text_rows_;
  Index rows_ = 0;
  Index left_out_ = 0;
};

/// A map's entries, with the largest `size` of a value first.
template <class Map, class Size>
auto largest_first(const Map& map, const Size& size) {
  std::vector<std::pair<typename Map::key_type, typename Map::mapped_type>> entries(map.begin(),
                                                                                    map.end());
  std::ranges::stable_sort(entries, std::greater{},
                           [&](const auto& entry) { return std::invoke(size, entry.second); });
  return entries;
}

inline double fraction(Index part, Index whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// "k.cpp:17", without the folders.
std::string short_place(const SourceLine& line);

/// Cut to fit a column.
std::string excerpt(std::string text);

}  // namespace tiksim::trace
