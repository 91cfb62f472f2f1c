#include "tiksim/dsl/parameter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tiksim {

std::string to_string(const ParamValue& value) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::is_same_v<T, std::vector<Index>>) {
          return fmt::to_string(fmt::join(held, ","));
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

}  // namespace tiksim
