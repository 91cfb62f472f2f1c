#include "ascendc/core.hpp"

#include <fmt/format.h>

#include "tiksim/dsl/scope.hpp"

namespace tiksim::ascendc {
namespace {

// The checks of pointers read this at every load and store of the user's code.
[[gnu::tls_model("initial-exec")]] thread_local Core* running_core = nullptr;

}  // namespace

__thread std::int64_t block_idx = 0;
__thread std::int64_t block_num = 0;

Core::Core(exec::CoreRun& run, Runtime& runtime, KernelType type)
    : system_workspace(runtime.system_workspace), run_(run), runtime_(runtime), type_(type) {
  run.modes().sync = run.machine().auto_sync == false ? check::Sync::manual : check::Sync::compiler;
  run.program().has_own_head = true;
  run.on_resume = [this] { make_current(); };
}

Core* Core::running() { return running_core; }

Core& Core::current() {
  if (running_core == nullptr) {
    throw RequestError(
        "host code makes a call that is for a kernel. Launch the kernel with <<<>>>");
  }
  return *running_core;
}

Core* Core::of_kind(CoreKind kind, const Call& at) {
  Core& core = current();
  if (core.is_cube() == (kind == CoreKind::cube)) return &core;
  // A mixed kernel relies on this. In any other, no core at all does the work.
  if (!core.is_mixed()) {
    core.reject(
        Kind::unsupported,
        fmt::format("it does nothing, since this launch has no {} core. Check the kernel's type",
                    name_of(kind)),
        at, Severity::warning);
  }
  return nullptr;
}

void Core::make_current() {
  running_core = this;
  block_idx = run_.placement().block;
  block_num = run_.placement().blocks;
}

void Core::execute(const std::function<void()>& kernel) {
  const Scope leave([] { running_core = nullptr; });
  make_current();
  if (setjmp(way_out_) != 0) std::rethrow_exception(failure_);
  try {
    kernel();
  } catch (...) {
    report_division_by_zero();  // It may be the cause.
    throw;
  }
  report_division_by_zero();
  matmul.wait_until_idle();
}

void Core::report_division_by_zero() {
  const SourceLine* line = divided_by_zero != nullptr ? runtime_.line_at(divided_by_zero) : nullptr;
  if (line == nullptr) return;
  reject(Kind::numeric,
         "its divisor is 0. Here the quotient is 0 and the remainder is the dividend; on a board "
         "neither is defined. That is harmless only if the result is not used",
         {line->file.c_str(), static_cast<unsigned>(line->line), "integer division"},
         Severity::warning);
}

void Core::escape() { std::longjmp(way_out_, 1); }

void Core::order(Pipe from, Pipe to, const Call& at) {
  const isa::Flag flag{from, to, queues.event_id({from, to}, false, at)};
  issue(isa::SetFlag{flag}, at);
  issue(isa::WaitFlag{flag}, at);
}

void Core::reject(Kind kind, const std::string& message, const Call& at, Severity severity) {
  run_.tally().log.add(kind, fmt::format("{}: {}", at.name, message), {mention(at, "")}, severity);
}

void Core::stop(Kind kind, const std::string& message, const Call& at,
                std::vector<check::Mention> others) {
  others.insert(others.begin(), mention(at, ""));
  run_.tally().log.stop(kind, fmt::format("{}: {}", at.name, message), std::move(others));
}

Operand Core::resolve(const Address& address, const Call& at) {
  if (!address.in_gm) return address.local;
  Operand operand = runtime_.session().find(address.pointer);
  if (!operand) {
    stop(Kind::out_of_bounds,
         address.pointer == nullptr
             ? "the GlobalTensor has no address. Call SetGlobalBuffer first, with a pointer that "
               "is not null"
             : "the GlobalTensor points to no device memory. Check its offset, and that the "
               "pointer comes from aclrtMalloc and is not freed",
         at);
  }
  // The first block runs alone, so only there can a tensor's type be changed safely.
  if (run_.placement().block == 0) runtime_.first_use(operand, address.local.dtype);
  operand.dtype = address.local.dtype;
  operand.l2_bypass = address.local.l2_bypass;
  return operand;
}

Operand Core::name(const exec::RawRequest& request, const Call& at) {
  const Operand tensor = run_.name(request, place_of(at));
  if (!request.borrowed) named_[request.buffer][request.address] = tensor;
  return tensor;
}

Operand Core::operand_at(Buffer buffer, Index address, DType dtype, const Call& at) {
  const auto after = named_[buffer].upper_bound(address);
  Operand operand = after != named_[buffer].begin() ? std::prev(after)->second : Operand{};
  if (!operand || address >= operand.base + operand.tensor->bytes) {
    operand =
        name({buffer, 0, run_.chip().capacity[buffer], dtype, name_of(buffer), false, true}, at);
  }
  operand.offset = address - operand.base;
  operand.dtype = dtype;
  return operand;
}

void Core::require_computed(const Operand& from, Index bytes, const Call& at) {
  if (run_.memory().any_skipped(from, {from.address(), bytes})) {
    throw NeedsValues(fmt::format(
        "{}:{}: the kernel reads a value that --timing-only did not compute", at.file, at.line));
  }
}

void Core::fetch(const Operand& from, void* value, Index bytes, const Call& at) {
  require_computed(from, bytes, at);
  std::memcpy(value, run_.memory().data(from), bytes);
}

InTemplateLibrary::InTemplateLibrary(const void* return_address) {
  if (running_core == nullptr || running_core->in_template_library) return;
  const SourceLine* line =
      running_core->runtime().line_at(static_cast<const char*>(return_address) - 1);
  if (line == nullptr) return;
  running_core->run().calls().push({line->file.c_str(), static_cast<unsigned>(line->line)});
  running_core->in_template_library = is_outermost_ = true;
}

InTemplateLibrary::~InTemplateLibrary() {
  // A core that is unwound because another has failed is not the running one.
  if (!is_outermost_ || std::uncaught_exceptions() > 0) return;
  running_core->run().calls().pop();
  running_core->in_template_library = false;
}

bool on_cube_core() { return running_core != nullptr && running_core->is_cube(); }
bool on_vector_core() { return running_core != nullptr && !running_core->is_cube(); }
Index sub_block_index() { return Core::current().run().placement().sub_block; }
Index sub_blocks() { return Core::current().sub_blocks(); }
std::uint8_t*& system_workspace() { return Core::current().system_workspace; }

void reset_registers() {
  Core::current().run().registers() = {};
  set_atomic_none();
}

void note(const char* text, const Call& at) {
  exec::CoreRun& run = Core::current().run();
  run.tally().notes.try_emplace(run.calls().site_of(place_of(at)), text);
}

void fail_assertion(const char* condition, const Call& at) {
  if (running_core != nullptr) running_core->stop(Kind::crash, condition, at);
  Session& session = Runtime::active().session();
  session.log().stop(Kind::crash, fmt::format("{}: {}", at.name, condition),
                     {{session.here(place_of(at))}});
}

void not_provided(const char* what, const Call& at) {
  Core::current().stop(Kind::unsupported, fmt::format("tiksim does not provide {}", what), at);
}

}  // namespace tiksim::ascendc
