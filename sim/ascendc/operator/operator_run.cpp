#include "ascendc/operator/operator_run.hpp"

#include <fmt/format.h>

#include "ascendc/given_tensors.hpp"
#include "ascendc/operator/host_side.hpp"
#include "ascendc/operator/tiling_layout.hpp"
#include "ascendc/runtime.hpp"
#include "tiksim/error.hpp"

namespace tiksim::ascendc {
namespace {

/// For each output whose shape the kernel finds: its rank, and up to 8 extents.
constexpr Index kWordsOfAShape = 9;

/// The pointers that an operator's entry takes: inputs, outputs, workspace and tiling.
class Arguments final : public Binder {
 public:
  Arguments(KernelRun& run, const Operator& op, const HostSide& host) : run_(run), op_(op) {
    Index open_shapes = 0;
    for (std::size_t index = 0; index < host.combination().size(); ++index) {
      add_declaration(host, index);
      open_shapes += host.declaration(index).kernel_gives_shape ? 1 : 0;
    }
    if (open_shapes > 0)
      pointers_.push_back(scratch("shapes", DType::u64, open_shapes * kWordsOfAShape));

    const OperatorCall& call = host.call();
    const auto workspace = static_cast<Index>(call.workspace_count > 0 ? call.workspaces[0] : 0);
    if (workspace > 0 && workspace < kSystemWorkspaceBytes) {
      run.report().notes.push_back(
          fmt::format("the workspace of {} B is less than the 16 MiB that the library takes, so "
                      "none is left for the kernel. Add GetLibApiWorkSpaceSize()",
                      with_commas(workspace)));
    }
    pointers_.push_back(
        scratch("workspace", DType::u8,
                workspace < 0 ? workspace : std::max(workspace, kSystemWorkspaceBytes)));
    pointers_.push_back(
        constant("tiling", {static_cast<const std::byte*>(call.data.GetData()),
                            std::min(call.data.GetDataSize(), call.data.GetCapacity())}));
  }

  void* pointer(const char* /*name*/, DType /*dtype*/) override {
    return taken_++ < pointers_.size() ? pointers_[taken_ - 1] : nullptr;
  }
  void numbers(const char* name, DType /*dtype*/, bool /*is_bool*/, void* /*values*/,
               Index /*count*/) override {
    refuse(name);
  }
  bool structure(const char* name, void* /*bytes*/, Index /*size*/) override { refuse(name); }

  void require_all_taken(const Call& entry) const {
    if (taken_ == pointers_.size()) return;
    throw RequestError(fmt::format(
        "{}:{}: {} has {} parameters, but {} gives it {}: its inputs, its outputs, the workspace "
        "and the tiling",
        entry.file, entry.line, entry.name, taken_, op_.defined_at.name, pointers_.size()));
  }
  void collect_results() { settle_roles(run_, tensors_); }

 private:
  [[noreturn]] static void refuse(const char* name) {
    throw RequestError(fmt::format(
        "the entry's parameter {} is no pointer. That of an operator takes only GM_ADDR", name));
  }

  void add_declaration(const HostSide& host, std::size_t index) {
    std::vector<std::uint64_t> shapes;
    std::vector<void*> members;
    for (const HostSide::Tensor& tensor : host.tensors()) {
      if (tensor.declaration != index) continue;
      const Shape shape = tensor.shape.value_or(Shape{});
      shapes.push_back(members.size() << 32U | shape.size());
      shapes.insert(shapes.end(), shape.begin(), shape.end());
      auto [mapped, is_new] = mapped_.try_emplace(tensor.name);
      if (is_new) {
        tensors_.emplace_back(&run_.session().machine().gm_tensor(tensor.memory), tensor.role);
        mapped->second = run_.session().map(*tensors_.back().first);
      }
      members.push_back(mapped->second);
    }
    if (host.declaration(index).presence != ops::DYNAMIC)
      return pointers_.push_back(members.empty() ? nullptr : members[0]);

    // The layout is that of ListTensorDesc.
    std::vector<std::uint64_t> words{(1 + shapes.size()) * sizeof(std::uint64_t)};
    words.insert(words.end(), shapes.begin(), shapes.end());
    for (void* member : members) words.push_back(std::bit_cast<std::uint64_t>(member));
    pointers_.push_back(
        constant("the list " + host.declaration(index).name, std::as_bytes(std::span(words))));
  }

  void* scratch(const std::string& name, DType dtype, Index count) {
    const Operand memory =
        run_.declare({name, TensorRole::workspace, dtype, {count}}, {}, place_of(op_.defined_at));
    return run_.session().map(run_.session().machine().gm_tensor(memory));
  }

  void* constant(const std::string& name, std::span<const std::byte> bytes) {
    std::vector<std::byte> padded(round_up(std::ssize(bytes), kBlockBytes));
    std::ranges::copy(bytes, padded.begin());
    void* place = scratch(name, DType::u8, std::ssize(padded));
    if (!padded.empty()) run_.session().copy_in(run_.session().find(place), padded);
    return place;
  }

  KernelRun& run_;
  const Operator& op_;
  std::vector<void*> pointers_;
  std::size_t taken_ = 0;
  std::map<std::string, void*> mapped_;
  std::vector<std::pair<exec::GmTensor*, TensorRole>> tensors_;
};

KernelSettings settings_of(Operator op, const HostSide& host, const OperatorRegistry& registry) {
  const OperatorCall& call = host.call();
  return {
      op.settings["opFile.value"], op.settings["opInterface.value"], call.key,
      fmt::format("#define TILING_KEY_VAR {0}uLL\nconstexpr uint64_t tiksim_tiling_key = {0}uLL;\n",
                  call.key) +
          macros_of(op, host.combination()) + structs_for_kernel(registry, call.type, call.key)};
}

}  // namespace

void run_operator(KernelRun& run, const Module& host, const OperatorRequest& request,
                  const KernelSource& kernel_for) {
  const Runtime for_host(run, host);
  const Operator op(host.vector_build.operators, request.type, run.chip().name);
  if (!op.is_for_this_chip)
    run.report().notes.push_back(fmt::format("no AddConfig of {} names this chip", request.type));
  HostSide host_side(run, op, request.tensors);
  host_side.settle_tensors();
  if (run.describes()) return;
  run.require_known_names();
  host_side.tile();

  Session& session = run.session();
  const auto stop = [&](const std::string& why) {
    session.log().stop(Kind::crash, fmt::format("the tiling function of {} {}", request.type, why),
                       {{session.here(place_of(op.functions.tiling_set_at)), "registers it"}});
  };
  const OperatorCall& call = host_side.call();
  if (call.blocks < 1 || call.blocks > exec::kMaxBlocks)
    stop(fmt::format("leaves the number of blocks at {}. Call SetBlockDim with 1 to {}",
                     call.blocks, with_commas(exec::kMaxBlocks)));
  const Module* kernel = kernel_for(settings_of(op, host_side, *host.vector_build.operators));
  if (kernel == nullptr) KernelRun::end_description();
  if (!kernel->vector_build.is_selected)
    stop(fmt::format("chooses the key {}, whose template arguments no ASCENDC_TPL_ARGS_SEL lists",
                     call.key));

  Runtime runtime(run, *kernel);
  runtime.default_type = kernel->vector_build.selected_type;
  const Registrations::ByName& entry = kernel->vector_build.entries.begin()->second;
  Arguments arguments(run, op, host_side);
  entry.call(arguments);
  arguments.require_all_taken(entry.defined_at);
  runtime.launch_staged(call.blocks, entry.defined_at);
  arguments.collect_results();
}

}  // namespace tiksim::ascendc
