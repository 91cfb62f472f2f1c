#include "views/json_string.hpp"

#include <nlohmann/json.hpp>

namespace tiksim::trace {

std::string json_string(std::string_view text) {
  using nlohmann::json;
  return script_safe(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

std::string script_safe(std::string_view json) {
  std::string safe;
  for (const char letter : json) {
    if (letter == '<') {
      safe += "\\u003c";
    } else {
      safe += letter;
    }
  }
  return safe;
}

}  // namespace tiksim::trace
