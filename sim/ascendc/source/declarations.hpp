// The functions and classes of one source file, by name alone. That is enough to guess which cores
// an entry needs, and to list the fields of a tiling struct.
#pragma once

#include <map>

#include "ascendc/source/lexer.hpp"

namespace tiksim::ascendc {

class Declarations {
 public:
  explicit Declarations(Tokens tokens);

  /// The kinds of work in `code`, and in all that it names, directly or not.
  int work_reached_from(Tokens code) const;

  struct Field {
    std::string_view name;
    std::string_view type;
  };
  /// The public data of a struct or a class. Empty for any other name.
  std::vector<Field> fields_of(std::string_view type) const;

  /// Those that no code for the device leads to.
  std::vector<Tokens> for_host_alone() const;

 private:
  /// `code`, and every declaration that its names lead to.
  std::vector<Tokens> reached_from(std::vector<Tokens> code) const;

  void add(Tokens declaration);

  Tokens all_;
  std::multimap<std::string_view, Tokens> by_name_;
  struct Body {
    Tokens tokens;
    bool starts_public;
  };
  std::map<std::string_view, Body> struct_bodies_;
};

}  // namespace tiksim::ascendc
