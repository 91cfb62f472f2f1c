#include "command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cmath>
#include <cstring>
#include <span>

#include "tiksim/error.hpp"
#include "tiksim/saved_run.hpp"
#include "tiksim/text.hpp"

namespace tiksim::cli {
namespace {

namespace po = boost::program_options;

bool printed = false;

std::vector<Option> options_with_help(const Command& command) {
  std::vector<Option> options = command.options;
  options.push_back({"help,h", "", "show this text"});
  return options;
}

std::string long_name(const Option& option) { return "--" + split(option.name, ',').front(); }

std::string usage_of(const Command& command) {
  return fmt::format("tiksim {}{}{} [options]", command.name, command.operands.empty() ? "" : " ",
                     command.operands);
}

void require_operands(const Command& command, const std::vector<std::string>& given) {
  const std::vector<std::string> words = split(command.operands, ' ');
  const std::size_t wanted = command.operands.empty() ? 0 : words.size();
  if (given.size() < wanted && !words[given.size()].starts_with('[')) {
    throw RequestError(
        fmt::format("{} is missing. Usage: {}", words[given.size()], usage_of(command)));
  }
  if (given.size() > wanted && !command.operands.ends_with("...")) {
    throw RequestError(
        fmt::format("'{}' is one word too many. Usage: {}", given[wanted], usage_of(command)));
  }
}

/// No command may replace a file that its own command line gives it to read.
void require_inputs_kept(const Arguments& arguments) {
  std::vector<std::filesystem::path> read(arguments.operands.begin(), arguments.operands.end());
  for (const char* option : {"in", "expect", "chip"}) {
    for (const std::string& word : arguments.all(option))
      read.emplace_back(word.substr(word.find('=') + 1));
  }
  for (const std::string option : {"csv", "html", "junit", "svg", "save", "output", "out"}) {
    std::filesystem::path written = arguments.text(option).value_or("");
    if (written.empty()) continue;
    if (option == "out") written /= kScenarioFile;
    std::error_code ignored;
    if (std::ranges::none_of(read,
                             [&](const auto& file) { return equivalent(file, written, ignored); }))
      continue;
    throw RequestError(
        fmt::format("--{} would replace '{}', which this command reads. Choose another name",
                    option, written.string()));
  }
}

}  // namespace

std::vector<std::string> Arguments::all(const std::string& option) const {
  return has(option) ? options.at(option) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& option) const {
  return has(option) ? std::optional(options.at(option).back()) : std::nullopt;
}

std::optional<Index> Arguments::integer(const std::string& option, Index min, Index max) const {
  if (!has(option)) return std::nullopt;
  const auto value = parse_number<Index>(*text(option));
  if (value && *value >= min && *value <= max) return value;
  throw RequestError(fmt::format("--{} takes an integer from {} to {}, not '{}'", option, min,
                                 with_commas(max), *text(option)));
}

std::optional<double> Arguments::number(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  const auto value = parse_number<double>(*text(option));
  if (value && *value >= 0 && std::isfinite(*value)) return value;
  throw RequestError(
      fmt::format("--{} takes a number of at least 0, not '{}'", option, *text(option)));
}

std::vector<std::pair<std::string, std::string>> Arguments::assignments(
    const std::string& option) const {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& word : all(option)) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == word.size()) {
      throw RequestError(fmt::format("--{} takes NAME=VALUE, not '{}'", option, word));
    }
    pairs.emplace_back(word.substr(0, equals), word.substr(equals + 1));
  }
  return pairs;
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  po::options_description description;
  std::vector<std::string> names;
  for (const Option& option : options_with_help(command)) {
    description.add_options()(option.name.c_str(), new po::untyped_value(option.value.empty()));
    names.push_back(long_name(option));
  }

  Arguments arguments;
  // Before any operand, "--" only ends the options.
  const auto dashes =
      command.operands.starts_with("TARGET") ? std::ranges::find(words, "--") : words.end();
  try {
    // Without guessing, a new option cannot break a script that shortened an old one.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser(std::vector(words.begin(), dashes))
                            .options(description)
                            .style(style)
                            .run();
    for (const po::option& option : parsed.options) {
      // An unset shell variable, as in --out "$DIR", must not quietly save nothing.
      if (!option.string_key.empty() && !option.value.empty() && option.value.front().empty()) {
        throw RequestError(fmt::format("the value of --{} is empty", option.string_key));
      }
      auto& values =
          option.string_key.empty() ? arguments.operands : arguments.options[option.string_key];
      values.push_back(option.value.empty() ? "" : option.value.front());
    }
  } catch (const po::unknown_option& error) {
    throw RequestError(unknown_name_message("option", error.get_option_name(), names));
  } catch (const po::error& error) {
    throw RequestError(error.what());
  }
  for (const std::string& word :
       std::span(dashes == words.end() ? dashes : dashes + 1, words.end())) {
    (arguments.operands.empty() ? arguments.operands : arguments.passed_on).push_back(word);
  }
  if (!arguments.has("help")) require_operands(command, arguments.operands);
  require_inputs_kept(arguments);
  return arguments;
}

std::string help_text(const Command& command) {
  TableRows rows;
  for (const Option& option : options_with_help(command)) {
    const std::vector<std::string> names = split(option.name, ',');
    rows.push_back({fmt::format("{}{} {}", names.size() > 1 ? '-' + names[1] + ", " : "",
                                long_name(option), option.value),
                    option.help});
  }
  return fmt::format("{}\n\nUsage: {}\n\n{}", command.summary, usage_of(command), table(rows));
}

bool has_printed() { return printed; }

void print(const std::string& text) {
  printed = true;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw RequestError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

}  // namespace tiksim::cli
