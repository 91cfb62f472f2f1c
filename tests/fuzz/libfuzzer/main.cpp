// libFuzzer's entry points. FUZZ_TARGET names the target, and the last argument is its corpus.
#include <algorithm>
#include <cstdlib>

#include "fuzz/targets.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"

namespace {

const tiksim::fuzz::Target& chosen_target() {
  static const tiksim::fuzz::Target chosen = [] {
    const char* variable = std::getenv("FUZZ_TARGET");
    const std::string name = variable == nullptr ? "" : variable;
    std::vector<std::string> names;
    for (const tiksim::fuzz::Target& target : tiksim::fuzz::targets()) {
      if (target.name == name) return target;
      names.push_back(target.name);
    }
    throw tiksim::RequestError(tiksim::unknown_name_message("FUZZ_TARGET", name, names));
  }();
  return chosen;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (is_directory(corpus)) tiksim::write_file(corpus / "sample", {chosen_target().sample});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen_target().take({reinterpret_cast<const char*>(data), size});
  } catch (const tiksim::RequestError&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
