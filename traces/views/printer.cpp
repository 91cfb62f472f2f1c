#include "views/printer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ostream>
#include <utility>

#include "views/json_string.hpp"

namespace tiksim::trace {
namespace {

constexpr Index kViewVersion = 1;
constexpr Index kScreenfulOfRows = 20;
constexpr int kShareBarWidth = 10;
constexpr std::size_t kExcerptBytes = 56;

std::string json_of(const Cell& value) {
  if (const auto* integer = std::get_if<Index>(&value)) return std::to_string(*integer);
  if (const auto* text = std::get_if<std::string>(&value)) return json_string(*text);
  if (const auto* raw = std::get_if<RawJson>(&value)) return raw->text;
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && std::isfinite(*real) ? fmt::format("{}", *real) : "null";
}

std::string text_of(const Cell& value, Column::Style style) {
  if (const auto* integer = std::get_if<Index>(&value)) {
    return *integer == 0 && style == Column::Style::amount ? "" : with_commas(*integer);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return style == Column::Style::share
               ? fmt::format("{} {:5.1f}%", bar(*real, kShareBarWidth), 100 * *real)
               : fmt::format("{:.2f}", *real);
  }
  std::string text = std::holds_alternative<std::string>(value) ? std::get<std::string>(value) : "";
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

}  // namespace

Printer::Printer(const Presentation& presentation, std::ostream& out)
    : presentation_(presentation),
      out_(out),
      limit_(presentation.limit.value_or(presentation.json ? 0 : kScreenfulOfRows)) {
  if (limit_ == 0) limit_ = std::numeric_limits<Index>::max();
}

/// Nothing is printed before the first figure, so that a refused question leaves no half object.
void Printer::begin_member(std::string_view key) {
  if (!std::exchange(opened_, true)) out_ << "{\n  \"format_version\": " << kViewVersion;
  out_ << ",\n  \"" << key << "\": ";
}

void Printer::fact(std::string_view key, const Cell& value) {
  if (!presentation_.json) return;
  begin_member(key);
  out_ << json_of(value);
}

void Printer::say(std::string_view text) {
  if (!presentation_.json) out_ << text;
  opened_ = opened_ || !presentation_.json;
}

void Printer::begin_table(std::string_view key, std::string_view title,
                          std::vector<Column> columns) {
  key_ = key;
  title_ = title;
  columns_ = std::move(columns);
  text_rows_.clear();
  rows_ = left_out_ = 0;
}

void Printer::row(const std::vector<Cell>& cells) {
  if (is_full()) return leave_out(1);
  if (presentation_.json) {
    if (rows_ == 0) begin_member(key_);
    std::string line = rows_ == 0 ? "[\n    {" : ",\n    {";
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].key.empty()) continue;
      line += fmt::format("{}\"{}\": {}", line.ends_with('{') ? "" : ", ", columns_[i].key,
                          json_of(cells[i]));
    }
    out_ << line << '}';
  } else {
    std::vector<std::string>& texts = text_rows_.emplace_back();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      texts.push_back(columns_[i].title.empty() ? "" : text_of(cells[i], columns_[i].style));
    }
  }
  ++rows_;
}

void Printer::end_table() {
  if (!presentation_.json) return print_text_table();
  if (rows_ == 0) begin_member(key_);
  out_ << (rows_ == 0 ? "[]" : "\n  ]");
  if (left_out_ > 0) fact(fmt::format("{}_left_out", key_), left_out_);
}

void Printer::print_text_table() {
  if (rows_ == 0) return;
  TableRows rows(text_rows_.size() + 1);
  std::string alignment;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (std::ranges::all_of(text_rows_, [&](const auto& row) { return row[i].empty(); })) continue;
    const Column::Style style = columns_[i].style;
    alignment += style == Column::Style::words || style == Column::Style::share ? 'l' : 'r';
    rows[0].push_back(palette().faint(columns_[i].title));
    for (std::size_t at = 0; at < text_rows_.size(); ++at) {
      rows[at + 1].push_back(std::move(text_rows_[at][i]));
    }
  }
  say(fmt::format("{}{}\n{}", opened_ ? "\n" : "", palette().strong(title_),
                  table(rows, alignment)));
  if (left_out_ > 0)
    say(fmt::format("  and {} more; --limit 0 shows all\n", with_commas(left_out_)));
}

void Printer::finish() {
  if (presentation_.json) out_ << "\n}\n";
}

std::string short_place(const SourceLine& line) {
  return fmt::format("{}:{}", line.file.substr(line.file.rfind('/') + 1), line.line);
}

std::string excerpt(std::string text) {
  if (text.size() <= kExcerptBytes) return text;
  std::size_t end = kExcerptBytes - 3;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return text.erase(end) + "...";
}

}  // namespace tiksim::trace
