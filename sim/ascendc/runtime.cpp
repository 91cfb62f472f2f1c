#include "ascendc/runtime.hpp"

#include <execinfo.h>
#include <fmt/format.h>

#include "ascendc/core.hpp"
#include "ascendc/division.hpp"
#include "ascendc/source/template_libraries.hpp"
#include "ascendc/source/variables.hpp"
#include "tiksim/error.hpp"

namespace tiksim::ascendc {
namespace {

Runtime* active_runtime = nullptr;

KernelType type_for(int work) {
  if (work == (kVectorWork | kCubeWork)) return KernelType::mixed_1_2;
  return work == kCubeWork ? KernelType::cube : KernelType::vector;
}

Unit unit_of(KernelType type) {
  if (type == KernelType::vector) return Unit::vector;
  return type == KernelType::cube ? Unit::cube : Unit::mixed;
}

}  // namespace

Registrations& registrations() {
  static Registrations collected;
  return collected;
}

bool register_body(const char* key, Body body, int work) {
  return registrations().bodies.try_emplace(key, body, work).second;
}

bool register_selection(std::optional<KernelType> type) {
  registrations().is_selected = type.has_value();
  registrations().selected_type = type.value_or(KernelType::deduced);
  return true;
}

bool register_entry(const Call& defined_at, void (*call)(Binder&)) {
  return registrations().entries.try_emplace(defined_at.name, call, defined_at).second;
}

Runtime::Runtime(KernelRun& run, const Module& module) : run_(run), module_(module) {
  if (!run.chip().split) {
    throw RequestError(fmt::format(
        "Ascend C runs on the 910B chips, and not on {}. Use --chip 910b3", run.chip().name));
  }
  let_kernels_divide_by_zero();
  outer_ = std::exchange(active_runtime, this);
}

Runtime::~Runtime() { active_runtime = outer_; }

bool Runtime::is_active() { return active_runtime != nullptr; }

Runtime& Runtime::active() {
  if (active_runtime == nullptr) throw RequestError("the program uses the device outside main");
  return *active_runtime;
}

void* Runtime::allocate(Index bytes, const Call& at) {
  const std::string name = fmt::format("allocation {}", allocations_.size() + 1);
  session().require_room(name, DType::u8, {bytes});
  // The vendor's runtime rounds a size up to whole blocks, and adds one.
  exec::GmTensor& tensor = session().allocate({.name = name,
                                               .dtype = DType::u8,
                                               .shape = {bytes},
                                               .bytes = round_up(bytes, kBlockBytes) + kBlockBytes},
                                              session().here(place_of(at)));
  allocations_[tensor.info().gm_index] = {};
  return session().map(tensor);
}

void Runtime::first_use(const Operand& tensor, DType dtype) {
  if (!used_.insert(tensor.tensor->gm_index).second) return;
  const DType stored = tensor.tensor->dtype;
  // numpy has no bfloat16, so its files hold the bits.
  if (allocations_.contains(tensor.tensor->gm_index) ||
      ((stored == DType::u16 || stored == DType::i16) && dtype == DType::bf16)) {
    if (dtype != DType::i4) session().machine().gm_tensor(tensor).retype(dtype);
  } else if (stored != dtype && is_float(stored) && is_float(dtype)) {
    run_.report().notes.push_back(
        fmt::format("{} is given as {}, but the kernel uses its bytes as {}", tensor.tensor->name,
                    name_of(stored), name_of(dtype)));
  }
}

void Runtime::name_after(const char* parameter, const void* pointer) {
  const Operand tensor = session().find(pointer);
  if (!tensor) return;
  const auto found = allocations_.find(tensor.tensor->gm_index);
  if (found == allocations_.end() || std::exchange(found->second.named, true)) return;
  exec::GmTensor& memory = session().machine().gm_tensor(tensor);
  const Index namesakes = ++names_taken_[parameter];
  memory.rename(namesakes == 1 ? parameter : fmt::format("{}_{}", parameter, namesakes));
}

void Runtime::describe_allocations() {
  for (const auto& [index, allocation] : allocations_) {
    if (!allocation.named) continue;
    exec::GmTensor& tensor = session().machine().gm[index];
    const TensorRole if_stored = allocation.given ? TensorRole::inout : TensorRole::output;
    const TensorRole otherwise = allocation.given ? TensorRole::input : TensorRole::workspace;
    run_.tensors().describe(tensor, tensor.stored_by_core() ? if_stored : otherwise);
    if (Explainer* explainer = session().explainer()) explainer->declared(tensor.operand());
  }
}

void Runtime::stage(const Entry& entry, const char* key, const std::vector<void*>& pointers) {
  staged_ = {key, entry.type, entry.defined_at, {}};
  system_workspace = nullptr;
  for (int i = 0; i < std::ssize(pointers); ++i) {
    if (pointers[i] == nullptr) continue;
    auto& pointer = *static_cast<std::uint8_t**>(pointers[i]);
    if (i < std::ssize(entry.parameters)) name_after(entry.parameters.begin()[i], pointer);
    if (i != entry.system_workspace) continue;
    system_workspace = pointer;
    if (entry.skips_system_workspace) pointer += kSystemWorkspaceBytes;
  }
}

void Runtime::launch_staged(Index blocks, const Call& at) {
  if (capture) {
    return capture->push_back([this, blocks, at, staged = staged_, workspace = system_workspace] {
      staged_ = staged;
      system_workspace = workspace;
      launch_staged(blocks, at);
    });
  }
  const auto call = std::exchange(staged_.call, {});
  const auto on_vector = module_.vector_build.bodies.find(staged_.key);
  const auto on_cube = module_.cube_build.bodies.find(staged_.key);
  if (!call || on_vector == module_.vector_build.bodies.end() ||
      on_cube == module_.cube_build.bodies.end()) {
    throw RequestError(fmt::format(
        "{}:{}: what is launched here is not a __global__ function for both kinds of core", at.file,
        at.line));
  }
  KernelType type = staged_.type != KernelType::deduced ? staged_.type : default_type;
  if (type == KernelType::deduced) type = type_for(on_vector->second.work | on_cube->second.work);

  const Index vectors = type == KernelType::mixed_1_1 ? 1 : 2;
  std::map<Index, matmul::Mailbox> mailboxes;  // By block.
  std::mutex mailboxes_mutex;
  // Where even the entry is a template library's, the user's line is the one that has it launched.
  const SourceLine* launcher =
      lies_under(staged_.defined_at.file, module_.library_folders) ? users_line_on_host() : nullptr;
  const auto body = [&](exec::CoreRun& run) {
    Core core(run, *this, type);
    core.in_template_library = launcher != nullptr;
    if (launcher != nullptr)
      run.calls().push({launcher->file.c_str(), static_cast<unsigned>(launcher->line)});
    if (core.is_mixed()) {
      const std::scoped_lock lock(mailboxes_mutex);
      core.matmul.mailbox = &mailboxes[run.placement().block];
      core.matmul.mailbox->clients = vectors;
    }
    core.execute([&] { call((core.is_cube() ? on_cube : on_vector)->second.body); });
  };
  run_.launch({staged_.defined_at.name, unit_of(type), blocks, body, vectors}, place_of(at));
}

const std::string& Runtime::variable_at(const Call& at) {
  const std::scoped_lock lock(source_mutex_);
  const auto [entry, is_new] = variables_.try_emplace({at.file, at.line, at.name});
  if (is_new) entry->second = variable_in_file(at.file, at.line, at.name);
  return entry->second;
}

const SourceLine* Runtime::line_at(const void* code) {
  const std::scoped_lock lock(source_mutex_);
  const auto [entry, is_new] = lines_.try_emplace(code);
  std::optional<SourceLine>& line = entry->second;
  if (is_new) {
    if (const std::vector<SourceLine> lines = module_.lines_at({&code, 1}); !lines.empty())
      line = lines.front();
  }
  return line ? &*line : nullptr;
}

const SourceLine* Runtime::users_line_on_host() {
  std::vector<void*> stack(16);
  stack.resize(backtrace(stack.data(), static_cast<int>(stack.size())));
  for (void*& address : stack) address = static_cast<char*>(address) - 1;
  const auto [entry, is_new] = lines_on_host_.try_emplace(stack);
  std::optional<SourceLine>& line = entry->second;
  for (const SourceLine& each : is_new ? module_.lines_at(stack) : std::vector<SourceLine>()) {
    if (!line && !lies_under(each.file, module_.library_folders)) line = each;
  }
  return line ? &*line : nullptr;
}

void stage(const Entry& entry, const char* key, const std::vector<void*>& pointers) {
  Runtime::active().stage(entry, key, pointers);
}
void stage_call(std::function<void(Body)> call) { Runtime::active().stage_call(std::move(call)); }
void launch_staged(Index blocks, const Call& at) { Runtime::active().launch_staged(blocks, at); }

}  // namespace tiksim::ascendc
