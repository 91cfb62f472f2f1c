// A kernel's loops issue the same few instructions on the same on-chip addresses over and over. So
// each is checked, described and priced once, and after that only recognised.
#pragma once

#include <memory>

#include "check/cells.hpp"
#include "timing/program.hpp"

namespace tiksim::exec {

class CoreRun;

/// All that follows from an instruction's own fields, whatever came before it.
struct Form {
  bool is_known = false;  ///< It was legal, and the rest is filled in.
  bool is_kept = false;   ///< It may become known. Otherwise the next instruction replaces it.
  timing::Record record = {};
  check::Touches touches = {};
  /// Its operands tell the copies of a tensor apart by their addresses only.
  isa::Footprint footprint;
};

class Forms {
 public:
  /// Valid until the next call. An instruction that touches GM has a new address each time, and is
  /// never known.
  Form& of(const isa::Instruction& instruction, const CoreRun& core);
  /// For an instruction that has to be described anew.
  Form& blank() { return blank_; }

 private:
  struct Entry {
    static constexpr std::size_t kMostWords = 36;

    Form form;
    std::array<std::uint64_t, kMostWords> key{};
  };

  template <class Fields>
  Form& find(const Fields& fields, std::size_t alternative, const CoreRun& core);
  Entry& add(std::size_t number);

  Form blank_;
  HashIndex index_;
  std::vector<std::unique_ptr<Entry>> entries_;
};

}  // namespace tiksim::exec
