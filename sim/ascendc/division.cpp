#include "ascendc/division.hpp"

#include <dlfcn.h>
#include <ucontext.h>

#include <bit>
#include <csignal>

#include "ascendc/core.hpp"

namespace tiksim::ascendc {

#ifdef __x86_64__
namespace {

struct sigaction earlier_action{};

/// The bytes of the `div` or `idiv` at `code`, or 0 for a form that no C++ division takes.
int length_of_division(const std::uint8_t* code) {
  const int prefix = code[0] >> 4U == 4 ? 1 : 0;  // REX
  if (code[prefix] != 0xF7) return 0;
  const unsigned mode = code[prefix + 1] >> 6U;
  const unsigned operand = code[prefix + 1] & 7U;
  const bool has_index = mode != 3 && operand == 4;
  const unsigned base = has_index ? code[prefix + 2] & 7U : operand;
  const int displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  return prefix + 2 + (has_index ? 1 : 0) + displacement;
}

bool is_our_own(const void* code) {
  Dl_info there{};
  Dl_info here{};
  return dladdr(code, &there) == 0 || dladdr(&earlier_action, &here) == 0 ||
         there.dli_fbase == here.dli_fbase;
}

void step_over_division(int signal, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* code = std::bit_cast<const std::uint8_t*>(registers[REG_RIP]);
  Core* core = Core::running();
  if (core == nullptr || info->si_code != FPE_INTDIV || is_our_own(code) ||
      length_of_division(code) == 0) {
    sigaction(signal, &earlier_action, nullptr);  // The instruction runs again, and fails there.
    return;
  }
  if (core->divided_by_zero == nullptr) core->divided_by_zero = code;
  registers[REG_RDX] = std::exchange(registers[REG_RAX], 0);
  registers[REG_RIP] += length_of_division(code);
}

}  // namespace

void let_kernels_divide_by_zero() {
  struct sigaction action{};
  action.sa_sigaction = step_over_division;
  action.sa_flags = SA_SIGINFO;
  struct sigaction replaced{};
  sigaction(SIGFPE, &action, &replaced);
  if (replaced.sa_sigaction != step_over_division) earlier_action = replaced;
}
#else
void let_kernels_divide_by_zero() {}
#endif

}  // namespace tiksim::ascendc
