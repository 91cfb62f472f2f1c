// Findings and advice speak the language that the kernel was written in.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <string_view>

namespace tiksim::isa {

/// A front end's own words for the DSL's calls, fields and fixes. Messages are written in the
/// DSL's words, and pass each through this table. What the table lacks stays as it is.
class Vocabulary {
 public:
  using Table = std::map<std::string_view, std::string_view>;

  explicit Vocabulary(Table table = {}) : table_(std::move(table)) {}

  std::string_view operator()(std::string_view words) const {
    const auto found = table_.find(words);
    return found == table_.end() ? words : found->second;
  }

  /// For words with fields, such as "pipe_barrier({})".
  template <class... Fields>
  std::string format(std::string_view words, const Fields&... fields) const {
    return fmt::format(fmt::runtime((*this)(words)), fields...);
  }

 private:
  Table table_;
};

inline const Vocabulary kDslVocabulary;

}  // namespace tiksim::isa
