#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tiksim {

/// The request is wrong: usage, a file, a parameter, or a shape or chip that a kernel refuses.
/// The message names the cause and what would be accepted. Exit status 2.
class RequestError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A kernel needs a value that --timing-only did not compute.
class SkippedValueError : public RequestError {
 public:
  using RequestError::RequestError;
};

/// A fault of tiksim's own. Exit status 3.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline constexpr std::string_view kOutOfMemory =
    "there is not enough memory for this request; try a smaller shape, or --timing-only";

/// "unknown parameter 'sq'; did you mean 'seq'? Accepted: batch, heads, seq"
std::string unknown_name_message(std::string_view what, std::string_view name,
                                 const std::vector<std::string>& accepted);

}  // namespace tiksim
