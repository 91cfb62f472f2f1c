// JSON values, for the files that build documents from them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tiksim/report.hpp"

namespace tiksim {

using Json = nlohmann::ordered_json;

/// An object. What was typed as a number or a truth value becomes one.
Json json_of(const std::vector<std::string>& names, const std::vector<std::string>& values);

Json json_of(const Report& report);

/// With each parameter's default, help and candidates, which a report leaves out.
Json json_of(const KernelDescription& kernel);

/// Indented. Bytes that are not UTF-8 are replaced.
std::string json_text(const Json& json);

KernelDescription parse_description(std::string_view json);

}  // namespace tiksim
