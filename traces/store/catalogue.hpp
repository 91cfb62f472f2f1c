// Numbers what instructions refer to, and saves each when it first appears.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "exec/machine.hpp"
#include "store/database.hpp"
#include "store/format.hpp"
#include "tiksim/report.hpp"

namespace tiksim::trace {

/// An on-chip tensor at an address.
struct Placement {
  Index tensor = 0;
  Index address = 0;
};

inline constexpr Index kNoPlacement = -1;

/// An instruction, apart from its timing.
struct Executed {
  Index form;
  std::array<Index, kOperandSlots> offsets;
  std::array<Index, kOperandSlots> placements;
};

class Catalogue {
 public:
  Catalogue(const Database& database, const exec::Machine& machine);

  Executed describe(const exec::Execution& execution);
  Index placement_of(const TensorInfo& tensor, Index address);
  const std::vector<Placement>& placements() const { return placements_; }

  /// Saves the tensors, the call paths, and the files in which they and the report's places lie.
  void finish(const Report& report);

 private:
  struct OperandKey {
    const TensorInfo* tensor = nullptr;
    Index address = 0;
    Index bytes = 0;
    Index runs = 0;

    bool operator==(const OperandKey&) const = default;
  };

  struct FormKey {
    SiteId site = 0;
    Op op = Op::data_move;
    Pipe pipe = Pipe::S;
    DType dtype = DType::f16;
    Index bytes = 0;
    Index lanes = 0;
    std::array<Index, 3> arguments{};
    std::array<OperandKey, kOperandSlots> operands{};

    bool operator==(const FormKey&) const = default;
  };

  struct Hash {
    std::size_t operator()(const FormKey& key) const noexcept;
  };

  Executed save(const FormKey& key, const exec::Execution& execution);
  Index tensor_id(const TensorInfo& tensor);

  const Database& database_;
  const exec::Machine& machine_;
  Statement add_form_;
  Appender operands_;
  Index forms_saved_ = 0;
  std::unordered_map<FormKey, Executed, Hash> forms_;
  std::map<const TensorInfo*, Index> tensors_;
  std::map<std::pair<const TensorInfo*, Index>, Index> placement_ids_;
  std::vector<Placement> placements_;
  std::set<SiteId> sites_;
};

}  // namespace tiksim::trace
