#pragma once

#include <fmt/format.h>

#include <ostream>
#include <utility>

namespace tiksim::trace {

/// A document in Chrome's trace format, written one event at a time.
class EventList {
 public:
  /// `header` is the members that precede the events.
  EventList(std::ostream& out, std::string_view header) : out_(out) {
    out << '{' << header << R"(,"traceEvents":[)";
  }

  /// The members of one event.
  template <class... Values>
  void add(fmt::format_string<Values...> members, Values&&... values) {
    out_ << (std::exchange(empty_, false) ? "\n{" : ",\n{")
         << fmt::format(members, std::forward<Values>(values)...) << '}';
  }

  void close() { out_ << "\n]}\n"; }

 private:
  std::ostream& out_;
  bool empty_ = true;
};

}  // namespace tiksim::trace
