#include "ascendc/program.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "ascendc/core.hpp"
#include "values/elements.hpp"

namespace tiksim::ascendc {
namespace {

/// Gives an entry the arguments of ACLRT_LAUNCH_KERNEL, whose header never saw its declaration.
class HostBinder final : public Binder {
 public:
  HostBinder(const std::vector<HostArgument>& arguments, const Call& at)
      : arguments_(arguments), at_(at) {}

  void* pointer(const char* name, DType /*dtype*/) override {
    return const_cast<void*>(next(name).pointer);
  }

  void numbers(const char* name, DType dtype, bool /*is_bool*/, void* values,
               Index /*count*/) override {
    const std::optional<Immediate> number = next(name).number;
    if (!number) refuse(fmt::format("'{}' is a number, but gets a pointer", name));
    values::store_bits(static_cast<std::byte*>(values), values::bits_of(*number, dtype),
                       size_of(dtype));
  }

  /// The host passes the address of a struct.
  bool structure(const char* name, void* bytes, Index size) override {
    const void* source = next(name).pointer;
    if (source == nullptr)
      refuse(fmt::format("'{}' is a struct, and needs the address of one", name));
    std::memcpy(bytes, source, size);
    return false;
  }

  void require_all_taken() const {
    if (taken_ < arguments_.size())
      refuse(
          fmt::format("it has {} arguments, but the kernel takes {}", arguments_.size(), taken_));
  }

 private:
  const HostArgument& next(const char* name) {
    if (taken_ == arguments_.size()) refuse(fmt::format("it has no argument for '{}'", name));
    return arguments_[taken_++];
  }

  [[noreturn]] void refuse(const std::string& why) const {
    throw RequestError(fmt::format("{}:{}: {}: {}", at_.file, at_.line, at_.name, why));
  }

  const std::vector<HostArgument>& arguments_;
  Call at_;
  std::size_t taken_ = 0;
};

int call_main(Runtime& runtime, std::vector<char*>& arguments) {
  std::jmp_buf on_exit;
  runtime.on_exit = &on_exit;
  if (setjmp(on_exit) == 0) {
    runtime.exit_status =
        runtime.module().main(static_cast<int>(arguments.size()) - 1, arguments.data(), environ);
  }
  runtime.on_exit = nullptr;
  return runtime.exit_status;
}

}  // namespace

/// The linker sends the program's `exit` here, so that the run still gets its report.
// NOLINTNEXTLINE(readability-identifier-naming): the linker's name
extern "C" [[noreturn]] void __wrap_exit(int status) {
  if (Core::running() != nullptr || !Runtime::is_active() || Runtime::active().on_exit == nullptr)
    std::exit(status);
  Runtime::active().exit_status = status;
  std::longjmp(*Runtime::active().on_exit, 1);
}

void launch_by_name(const char* name, Index blocks, const std::vector<HostArgument>& arguments,
                    const Call& at) {
  const auto& entries = Runtime::active().module().vector_build.entries;
  const auto entry = entries.find(name);
  if (entry == entries.end()) {
    throw RequestError(fmt::format(
        "{}:{}: no source defines the kernel '{}'. Name its file on the command line too", at.file,
        at.line, name));
  }
  HostBinder binder(arguments, at);
  entry->second.call(binder);
  binder.require_all_taken();
  launch_staged(blocks, at);
}

void run_main(KernelRun& run, const Module& module, std::vector<std::string> arguments) {
  const RunOptions& options = run.options();
  if (module.main == nullptr) {
    throw RequestError(fmt::format(
        "'{}' has no main. Add the host's source, or launch one kernel with --entry NAME",
        run.name()));
  }
  if (!options.params.empty() || !options.inputs.empty() || !options.expect.empty()) {
    throw RequestError(
        "a whole program makes its own data, so -p, --in, --expect and --blocks need --entry. "
        "Arguments for main go after --");
  }
  Runtime runtime(run, module);
  if (run.describes()) KernelRun::end_description();

  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  run.report().program_status = call_main(runtime, words);
  std::fflush(stdout);

  // A program may copy back bytes that it never looks at. If it fails, they are a likely cause.
  for (const Kind kind : {Kind::unwritten_output, Kind::uninitialized}) {
    if (run.report().program_status != 0) run.session().log().escalate(kind);
  }
  runtime.describe_allocations();
}

}  // namespace tiksim::ascendc
