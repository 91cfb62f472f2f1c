// --explain: records the instructions of a run, then walks back from one element along their flows.
#pragma once

#include <deque>
#include <set>

#include "device/host_step.hpp"
#include "exec/machine.hpp"
#include "tiksim/report.hpp"

namespace tiksim {

class Explainer final : public exec::Observer {
 public:
  /// `request` is an element such as "y[57,3]". Throws RequestError.
  Explainer(const exec::Machine& machine, const std::string& request);

  const std::string& tensor_name() const { return name_; }
  /// Throws RequestError if this is the tensor, and the element lies outside it.
  void declared(const Operand& tensor);
  void executing(const exec::Execution& execution) override;
  /// Before the step runs. Where it `runs`, it is probed for the source of the element.
  void host_step(std::string_view name, const check::Where& where, HostStep& step, bool runs);

  std::vector<ExplainStep> explain();

 private:
  struct Issued {
    isa::Instruction instruction;
    std::vector<std::byte> selector;  ///< A select's bits.
  };
  struct Hosted {
    std::string name;
    HostStep::Tensors reads;
    HostStep::Tensors writes;
    std::optional<Operand> source;
  };
  struct Event {
    check::Where where;
    std::variant<Issued, Hosted> what;
  };

  /// Bytes of one operand that an element was made from.
  struct Input {
    Operand operand;
    ByteRange extent;
    Index bytes;
  };
  struct Derivation {
    std::vector<Input> inputs;
    std::optional<Index> repeat;
  };

  std::optional<std::size_t> last_writer(const Operand& element, std::size_t before) const;
  Derivation derive(const Issued& issued, const Operand& element) const;
  void walk(const Operand& element, std::size_t before, int depth);
  void walk_host(const Hosted& hosted, const Operand& element, std::size_t event, int depth);
  void add_step(int depth, const Operand& element, std::string description,
                const check::Where* where);

  const exec::Machine& machine_;
  std::string name_;
  Shape index_;
  Operand target_;
  std::deque<Event> events_;

  std::vector<ExplainStep> steps_;
  std::set<SiteId> shown_lines_;
  std::set<const TensorInfo*> shown_leaves_;
};

}  // namespace tiksim
