#include <fmt/format.h>

#include <malloc.h>

#include <algorithm>
#include <csignal>

#include "command.hpp"
#include "tiksim/error.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/text.hpp"
#include "tiksim/version.hpp"

namespace tiksim::cli {
namespace {

std::vector<Command> commands() {
  return {
      list_command(),   describe_command(), run_command(),      inspect_command(),
      export_command(), diff_command(),     test_command(),     sweep_command(),
      merge_command(),  tune_command(),     accuracy_command(),
  };
}

std::string overview() {
  TableRows rows;
  for (const Command& command : commands()) {
    rows.push_back({command.name + ' ' + command.operands, command.summary});
  }
  return fmt::format(
      "tiksim simulates kernels on Ascend AI cores: values, hazards and timing in one run.\n\n"
      "Usage: tiksim COMMAND [options]\n\n{}\n"
      "Start with 'tiksim run dsd_matmul'. 'tiksim COMMAND --help' shows a command's options.\n",
      table(rows));
}

Exit dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", overview());
    return Exit::request_wrong;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string& name = words[0];
  if (name == "--version" || name == "--help" || name == "-h" || name == "help") {
    print(name == "--version" ? fmt::format("tiksim {}\n", version()) : overview());
    return Exit::ok;
  }

  std::vector<std::string> names;
  for (const Command& command : commands()) {
    names.push_back(command.name);
    if (command.name != name) continue;
    const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
    if (!arguments.has("help")) return command.run(arguments);
    print(help_text(command));
    return Exit::ok;
  }
  throw RequestError(unknown_name_message("command", name, names));
}

Exit guarded_dispatch(const std::vector<std::string>& words) {
  const auto complain = [&](Exit status, std::string_view message) {
    const char* title = status == Exit::own_fault ? "tiksim: internal error:" : "tiksim:";
    std::fputs((Palette::of(stderr).bad(title) + ' ' + indented(message, "")).c_str(), stderr);
    if (std::ranges::find(words, "--json") < std::ranges::find(words, "--") && !has_printed()) {
      std::fputs(error_json(message, static_cast<int>(status)).c_str(), stdout);
    }
    return status;
  };
  try {
    return dispatch(words);
  } catch (const RequestError& error) {
    return complain(Exit::request_wrong, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return complain(Exit::request_wrong, error.what());
  } catch (const std::bad_alloc&) {
    return complain(Exit::request_wrong, kOutOfMemory);
  } catch (const std::exception& error) {
    return complain(Exit::own_fault, error.what());
  }
}

}  // namespace
}  // namespace tiksim::cli

int main(int count, char** words) {
  std::signal(SIGXFSZ, SIG_IGN);  // A file past `ulimit -f` then fails as on a full disk.
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, children's statuses would be lost.
  // Each block frees its buffers, and the next one would fault their pages in again.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  return static_cast<int>(tiksim::cli::guarded_dispatch({words + 1, words + count}));
}
