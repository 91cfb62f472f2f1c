// What stands in for the vendor's runtime while one program runs: its launches, and its names for
// device memory.
#pragma once

#include <csetjmp>
#include <mutex>
#include <utility>

#include "ascendc/module.hpp"
#include "device/kernel_run.hpp"

namespace tiksim::ascendc {

inline check::Place place_of(const Call& at) { return {at.file, at.line, at.name}; }

class Runtime {
 public:
  Runtime(KernelRun& run, const Module& module);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  static bool is_active();
  /// Throws RequestError outside a run, as in the constructor of a global.
  static Runtime& active();

  KernelRun& run() { return run_; }
  Session& session() { return run_.session(); }
  const Module& module() const { return module_; }

  // Device memory

  /// Bytes with no name or type yet.
  void* allocate(Index bytes, const Call& at);
  /// A kernel is about to use `tensor` as `dtype`. Only for one thread at a time.
  void first_use(const Operand& tensor, DType dtype);
  /// Lists the memory that kernels were given in the report.
  void describe_allocations();
  /// The host has written it.
  void note_given(const Operand& tensor) { allocations_[tensor.tensor->gm_index].given = true; }

  // Launches

  void stage(const Entry& entry, const char* key, const std::vector<void*>& pointers);
  void stage_call(std::function<void(Body)> call) { staged_.call = std::move(call); }
  void launch_staged(Index blocks, const Call& at);
  const Call& last_entry() const { return staged_.defined_at; }

  // The user's source. Safe to use from several threads.

  /// The variable that a call declares, or that it takes first.
  const std::string& variable_at(const Call& at);
  /// Null where the code is not the user's.
  const SourceLine* line_at(const void* code);

  using Tasks = std::vector<std::function<void()>>;
  std::optional<Tasks> capture;  ///< While it is there, launches go into it and do not run.

  KernelType default_type = KernelType::deduced;
  std::uint8_t* system_workspace = nullptr;
  std::jmp_buf* on_exit = nullptr;  ///< Where the program's `exit` goes.
  int exit_status = 0;

 private:
  struct Allocation {
    bool named = false;
    bool given = false;
  };
  struct Staged {
    std::string key;
    KernelType type = KernelType::deduced;
    Call defined_at{"", 0, nullptr};
    std::function<void(Body)> call;
  };

  void name_after(const char* parameter, const void* pointer);
  /// The innermost line of the host's stack that is outside every template library, or null.
  const SourceLine* users_line_on_host();

  KernelRun& run_;
  const Module& module_;
  Runtime* outer_;  // A run may describe its own kernel as it goes.
  Staged staged_;
  std::map<int, Allocation> allocations_;  // By the index in GM.
  std::map<std::string, Index> names_taken_;
  std::set<int> used_;

  std::mutex source_mutex_;
  std::map<std::tuple<const char*, unsigned, const char*>, std::string> variables_;
  std::map<const void*, std::optional<SourceLine>> lines_;
  std::map<std::vector<void*>, std::optional<SourceLine>> lines_on_host_;  // By the stack.
};

}  // namespace tiksim::ascendc
