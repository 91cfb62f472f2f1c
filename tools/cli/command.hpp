// A subcommand of `tiksim`. Each lives in a file of its own, and has a line in main.cpp's table.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tiksim/memory/index.hpp"

namespace tiksim::cli {

enum class Exit : std::uint8_t { ok, kernel_wrong, request_wrong, own_fault };

struct Option {
  std::string name;   ///< "chip" for --chip; "param,p" adds -p.
  std::string value;  ///< Its placeholder in the help. Empty for a flag.
  std::string help;
};

/// A parsed command line. Options go by their long names. Accessors throw RequestError.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>> options;
  std::vector<std::string> passed_on;  ///< What follows the operands after "--".

  bool has(const std::string& option) const { return options.contains(option); }
  std::vector<std::string> all(const std::string& option) const;
  /// The last value given.
  std::optional<std::string> text(const std::string& option) const;
  std::optional<Index> integer(const std::string& option, Index min,
                               Index max = std::numeric_limits<Index>::max()) const;
  /// Finite, and not negative.
  std::optional<double> number(const std::string& option) const;
  /// Each NAME=VALUE, in order.
  std::vector<std::pair<std::string, std::string>> assignments(const std::string& option) const;
};

struct Command {
  std::string name;
  /// Such as "DIR DIR", "PATH..." or "[FILE]", which also says how many it takes.
  std::string operands;
  std::string summary;
  std::vector<Option> options;
  Exit (*run)(const Arguments&);
};

/// Adds --help to the command's options. Throws RequestError.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string help_text(const Command& command);

/// To standard output. Throws RequestError if that fails.
void print(const std::string& text);
bool has_printed();

Command accuracy_command();
Command describe_command();
Command diff_command();
Command export_command();
Command inspect_command();
Command list_command();
Command merge_command();
Command run_command();
Command sweep_command();
Command test_command();
Command tune_command();

}  // namespace tiksim::cli
