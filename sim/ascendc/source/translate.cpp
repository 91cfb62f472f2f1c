#include "ascendc/source/translate.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "ascendc/source/declarations.hpp"

namespace tiksim::ascendc {
namespace {

/// Unoptimised, a kernel makes exactly the loads and stores that its source has, and compiles fast.
constexpr std::string_view kDeviceCode = "__attribute__((optimize(\"O0\")))";
constexpr std::string_view kOurs = "::tiksim::ascendc::";
constexpr int kDeepestStruct = 4;

std::string_view type_named(std::string_view name) {
  if (name.ends_with("AIV_ONLY") || name.ends_with("AIV_1_0")) return "vector";
  if (name.ends_with("AIC_ONLY") || name.ends_with("AIC_1_0")) return "cube";
  return name.ends_with("AIC_1_1") ? "mixed_1_1" : name.ends_with("AIC_1_2") ? "mixed_1_2" : name;
}

std::string call_at(const Token& token, std::string_view name) {
  return fmt::format("{{{}, {}, \"{}\"}}", token.file, token.line, name);
}

struct EntryParameter {
  std::string name;
  std::string_view type;  ///< Its last word, for a parameter that is no pointer.
  bool is_pack = false;
};

class Translator {
 public:
  Translator(std::string_view text, const TranslateOptions& options)
      : text_(text), options_(options), tokens_(lex(text)), declarations_(tokens_) {
    rewritten_.reserve(tokens_.size());
    for (const Token& token : tokens_) rewritten_.emplace_back(token.text);
  }

  Translation run() {
    // The later steps copy tokens, so the qualifiers go first.
    for (std::size_t at = 0; at < tokens_.size(); ++at) rewrite_qualifier(at);
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at] == "__global__") rewrite_entry(at);
      if (matches(at, {"<", "<", "<"}) && at > 0 && tokens_[at - 1] != "operator")
        rewrite_launch(at);
    }
    std::size_t copied = 0;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const std::size_t start = tokens_[at].text.begin() - text_.begin();
      result_.text.append(text_.substr(copied, start - copied)).append(rewritten_[at]);
      copied = start + tokens_[at].text.size();
    }
    result_.text.append(text_.substr(copied));
    return std::move(result_);
  }

 private:
  bool matches(std::size_t at, std::initializer_list<std::string_view> words) const {
    return at + words.size() <= tokens_.size() &&
           std::ranges::equal(range(at, at + words.size()), words, {}, &Token::text);
  }
  Tokens range(std::size_t from, std::size_t to) const {
    return Tokens(tokens_).subspan(from, to - from);
  }
  std::size_t place_of(const Token& token) const { return &token - tokens_.data(); }
  void erase(std::size_t from, std::size_t last) {
    for (std::size_t at = from; at <= last && at < tokens_.size(); ++at) rewritten_[at].clear();
  }
  /// The tokens as they now stand, on one line.
  std::string rewritten(Tokens part) const {
    std::string text;
    for (const Token& token : part) {
      const std::size_t at = place_of(token);
      if (!text.empty() && tokens_[at - 1].text.end() != token.text.begin()) text += ' ';
      text += rewritten_[at];
    }
    return text;
  }

  void rewrite_qualifier(std::size_t at) {
    const Token& token = tokens_[at];
    if (token == "__aicore__") {
      rewritten_[at] = kDeviceCode;
    } else if (matches(at, {"[", "aicore", "]"}) ||
               matches(at, {"[", "host", ",", "aicore", "]"})) {
      erase(at, closing(tokens_, at));
      rewritten_[at] = kDeviceCode;
    } else if (token == "__global__" || token == "__vector__" || token == "__cube__" ||
               token == "__kfc_workspace__") {
      erase(at, at);
    } else if (matches(at, {"__mix__", "("}) || matches(at, {"KERNEL_TASK_TYPE_DEFAULT", "("})) {
      erase(at, closing(tokens_, at + 1));
    } else if (token == "__ubuf__") {
      erase(at, at);
      rewrite_ub_cast(at);
    }
  }

  /// On the chip an address in UB is a pointer. Here a cast has to make it one.
  void rewrite_ub_cast(std::size_t qualifier) {
    std::size_t open = qualifier;
    while (open > 1 && tokens_[open].is_name()) --open;
    if (open == 0 || (tokens_[open] != "(" && tokens_[open] != "<")) return;
    const std::size_t close = closing(tokens_, open);
    if (close == tokens_.size() || tokens_[close - 1] != "*") return;
    const Token& before = tokens_[open - 1];
    if (before == "reinterpret_cast" || before == "static_cast") {
      rewritten_[open - 1] = fmt::format("{}ub_cast", kOurs);
    } else if (tokens_[open] == "(" &&
               (before == "return" || (!before.is_name() && before != ">"))) {
      rewritten_[close] = fmt::format(")({}UbAddress)", kOurs);
    }
  }

  void rewrite_launch(std::size_t open) {
    std::size_t close = open + 3;
    while (close < tokens_.size() && tokens_[close] != ";" && !matches(close, {">", ">", ">", "("}))
      ++close;
    if (close == tokens_.size() || tokens_[close] == ";") return;
    const std::size_t end = closing(tokens_, close + 3);
    if (end == tokens_.size()) return;
    rewritten_[end] +=
        fmt::format(", {}launch({}, {})", kOurs, call_at(tokens_[open], "the launch"),
                    rewritten(range(open + 3, close)));
    erase(open, close + 2);
  }

  std::string_view kernel_type(Tokens entry) const {
    std::string_view type = "deduced";
    for (const Token& token : entry) {
      const std::size_t at = place_of(token);
      if (token == "__vector__" || matches(at, {"__mix__", "(", "0"})) type = "vector";
      if (token == "__cube__" || matches(at, {"__mix__", "(", "1", ",", "0"})) type = "cube";
      if (matches(at, {"__mix__", "(", "1", ",", "1"})) type = "mixed_1_1";
      if (matches(at, {"__mix__", "(", "1", ",", "2"})) type = "mixed_1_2";
      if (matches(at, {"KERNEL_TASK_TYPE_DEFAULT", "("})) {
        const Token* name = last_name(range(at + 2, closing(tokens_, at + 1)));
        if (name != nullptr) type = type_named(name->text);
      }
    }
    return type;
  }

  /// Gives a name to each parameter that has none.
  std::vector<EntryParameter> name_parameters(const std::vector<Tokens>& declared) {
    std::vector<EntryParameter> parameters;
    for (const Tokens tokens : declared) {
      const Token* name = last_name(tokens);
      const bool is_named = name != nullptr && name != tokens.data() &&
                            (name == &tokens.back() || name[1] == "[") && name[-1] != ":" &&
                            name[-1] != "const";
      EntryParameter& parameter = parameters.emplace_back(
          is_named ? std::string(name->text) : fmt::format("argument{}", parameters.size() + 1));
      if (!is_named) rewritten_[place_of(tokens.back())] += ' ' + parameter.name;
      const Token* type = is_named ? last_name({tokens.data(), name}) : name;
      if (type != nullptr && find_outside(tokens, "*") == tokens.size())
        parameter.type = type->text;
      parameter.is_pack = is_named && name[-1] == ".";
    }
    return parameters;
  }

  void rewrite_entry(std::size_t keyword) {
    std::size_t start = keyword;
    while (start > 0 && tokens_[start - 1] != ";" && tokens_[start - 1] != "}" &&
           tokens_[start - 1] != "{")
      --start;
    std::size_t open = keyword;
    for (; open < tokens_.size(); ++open) {
      if (tokens_[open] == "<" ||
          (tokens_[open] == "(" && tokens_[open - 1].text.starts_with("__"))) {
        open = closing(tokens_, open);
      } else if (tokens_[open] == "(") {
        break;
      }
    }
    if (open >= tokens_.size()) return;
    const Token& name = *last_name(range(keyword, open));

    // As a C function, an entry named `sqrt` would clash with the C library's.
    if (matches(start, {"extern", "\"C\""}) &&
        dlsym(RTLD_DEFAULT, std::string(name.text).c_str()) != nullptr)
      rewritten_[start + 1] = "\"C++\"";

    const std::size_t close = closing(tokens_, open);
    if (!matches(close, {")", "{"})) return;
    const std::size_t end = closing(tokens_, close + 1);
    if (end == tokens_.size()) return;

    std::vector<Tokens> declared = split_at_commas(range(open + 1, close));
    for (Tokens& tokens : declared) tokens = tokens.first(find_outside(tokens, "="));
    std::erase_if(declared, [](Tokens tokens) {
      return tokens.empty() || (tokens.size() == 1 && tokens[0] == "void");
    });
    const std::vector<EntryParameter> parameters = name_parameters(declared);

    std::vector<std::string> names;
    std::vector<std::string> copies;
    std::string arguments;
    int workspace = options_.workspace_from_end > 0
                        ? static_cast<int>(parameters.size()) - options_.workspace_from_end
                        : -1;
    for (const auto& [parameter, type, is_pack] : parameters) {
      if (const Tokens tokens = declared[names.size()];
          find_outside(tokens, "__kfc_workspace__") < tokens.size())
        workspace = static_cast<int>(names.size());
      names.push_back('"' + parameter + '"');
      copies.push_back(fmt::format("decltype({0}){1} {0}", parameter, is_pack ? "..." : ""));
      arguments += ", " + parameter + (is_pack ? "..." : "");
    }
    rewritten_[close + 1] = fmt::format(
        "{{ {0}enter<{1}>({{{2}, {0}KernelType::{3}, {{{4}}}, {5}, {6}}}, []({7}) {8} {{", kOurs,
        declarations_.work_reached_from(range(close + 1, end)), call_at(name, name.text),
        kernel_type(range(start, end)), fmt::join(names, ", "), workspace,
        options_.workspace_from_end > 0, fmt::join(copies, ", "), kDeviceCode);
    rewritten_[end] = fmt::format("}}{}); }}", arguments);

    result_.entries.emplace_back(name.text);
    const bool is_template = tokens_[start] == "template";
    const bool is_wanted = options_.entry.substr(0, options_.entry.find('<')) == name.text;
    if (is_template && options_.entry == name.text) {
      rewritten_[end] += fmt::format(
          " static_assert(false, \"{0} is a template. Give its arguments, as in --entry "
          "'{0}<half>'\");",
          name.text);
    } else if (is_wanted && is_template) {
      rewritten_[end] += registration(name, options_.entry, '&' + options_.entry, parameters);
    } else if (is_wanted || (options_.launches_by_name && !is_template)) {
      // A lambda picks the right one where the name is overloaded.
      std::vector<std::string> declarations;
      declarations.reserve(declared.size());
      for (const Tokens tokens : declared) declarations.push_back(rewritten(tokens));
      rewritten_[end] += registration(
          name, name.text,
          fmt::format("+[]({}) {{ {}({}); }}", fmt::join(declarations, ", "), name.text,
                      arguments.substr(std::min<std::size_t>(2, arguments.size()))),
          parameters);
    }
  }

  /// Code that gives `value` to the binder, and then each of its fields.
  std::string binding(const std::string& value, std::string_view type, int depth = 0) const {
    std::string fields;
    if (depth < kDeepestStruct && !options_.entry.empty()) {
      for (const auto& field : declarations_.fields_of(type))
        fields += binding(fmt::format("{}.{}", value, field.name), field.type, depth + 1);
    }
    return fmt::format("if (tiksim_bind(\"{0}\", {0})) {{ {1} }} ", value, fields);
  }

  std::string registration(const Token& at, std::string_view name, const std::string& function,
                           const std::vector<EntryParameter>& parameters) const {
    std::vector<std::string> references;
    std::string bindings;
    for (const EntryParameter& parameter : parameters) {
      references.push_back("auto& " + parameter.name);
      bindings += binding(parameter.name, parameter.type);
    }
    return fmt::format(
        " static const bool tiksim_entry_{0} = {1}register_entry({2}, []({1}Binder& tiksim_bind) "
        "{{ {1}call_bound({3}, [&]({4}) {{ {5} }}); }});",
        place_of(at), kOurs, call_at(at, name), function, fmt::join(references, ", "), bindings);
  }

  std::string_view text_;
  const TranslateOptions& options_;
  std::vector<Token> tokens_;
  std::vector<std::string> rewritten_;  // For each token.
  Declarations declarations_;
  Translation result_;
};

}  // namespace

Translation translate(std::string_view preprocessed, const TranslateOptions& options) {
  return Translator(preprocessed, options).run();
}

}  // namespace tiksim::ascendc
