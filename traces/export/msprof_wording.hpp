// Cores, pipes, flags and instructions as the vendor's simulator names them.
#pragma once

#include <map>
#include <unordered_map>

#include "store/trace.hpp"

namespace tiksim::trace {

struct VendorLane {
  std::string_view name;
  int order;
  std::string_view colour;
  int process;  ///< In the file of one core.
};

inline constexpr PerPipe<VendorLane> kVendorLanes{{{{"SCALAR", 1, "startup", 10},
                                                    {"VECTOR", 7, "cq_build_failed", 30},
                                                    {"CUBE", 4, "background_memory_dump", 40},
                                                    {"MTE1", 3, "thread_state_running", 50},
                                                    {"MTE2", 6, "thread_state_iowait", 60},
                                                    {"MTE3", 8, "rail_response", 70},
                                                    {"FIXP", 5, "thread_state_unknown", 80}}}};

std::string vendor_name(CoreId core);

struct VendorFlag {
  Pipe from;
  Pipe to;
  std::string id;

  /// Empty for another instruction.
  static std::optional<VendorFlag> of(const Form& form);

  std::string detail() const;
};

/// A form in the vendor's words.
struct Wording {
  std::string name;
  Index address;
  std::string detail;
  std::optional<VendorFlag> flag;
  std::string place_json;  ///< The members "pc_addr" and "code".
};

/// There is no program counter, so call paths are numbered as they appear.
class Wordings {
 public:
  const Wording& of(const Form& form);

 private:
  std::map<std::pair<const Location*, Op>, Index> addresses_;
  std::unordered_map<const Form*, Wording> known_;
};

}  // namespace tiksim::trace
