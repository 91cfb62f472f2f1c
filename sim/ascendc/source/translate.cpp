#include "ascendc/source/translate.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ascendc/source/operator_code.hpp"
#include "ascendc/source/specializations.hpp"
#include "ascendc/source/template_libraries.hpp"

namespace tiksim::ascendc {
namespace {

/// Unoptimised, a kernel makes exactly the loads and stores that its source has, and compiles fast.
constexpr std::string_view kDeviceCode = " __attribute__((optimize(\"O0\")))";
constexpr std::string_view kOurs = "::tiksim::ascendc::";
constexpr int kDeepestStruct = 4;

std::string_view type_named(std::string_view name) {
  if (name.ends_with("AIV_ONLY") || name.ends_with("AIV_1_0") || name.ends_with("VECTOR_CORE"))
    return "vector";
  if (name.ends_with("AIC_ONLY") || name.ends_with("AIC_1_0")) return "cube";
  return name.ends_with("AIC_1_1") ? "mixed_1_1" : name.ends_with("AIC_1_2") ? "mixed_1_2" : name;
}

struct EntryParameter {
  std::string name;
  std::string_view type;  ///< Its last word, for a parameter that is no pointer.
  bool is_pack = false;
};

class Translator : Rewriter {
 public:
  Translator(std::string_view text, const TranslateOptions& options)
      : Rewriter(text), options_(options), declarations_(tokens) {}

  Translation run() {
    rename_if_redefined("CubeFormat");
    rename_repeats_of("tiksim_template_parameters");
    rename_repeats_of("tiksim_selected");
    if (options_.is_operators_host) rewrite_operator_host(*this, declarations_);
    // The later steps copy tokens, so the qualifiers go first.
    for (std::size_t at = 0; at < tokens.size(); ++at) rewrite_qualifier(at);
    rewrite_member_specializations(*this);
    keep_aggregates(*this);
    mark_library_functions(*this, options_.library_folders);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at] == "__global__") rewrite_entry(at);
      if (matches(at, {"<", "<", "<"}) && at > 0 && tokens[at - 1] != "operator")
        rewrite_launch(at);
    }
    for (const Tokens unused :
         options_.drops_host_code ? declarations_.for_host_alone() : std::vector<Tokens>{})
      erase(place_of(unused.front()), place_of(unused.back()));
    result_.text = whole_text();
    return std::move(result_);
  }

 private:
  /// The vendor's headers declare this enum only in some releases, so a file may have its own.
  void rename_if_redefined(std::string_view name) {
    bool is_defined = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      is_defined = is_defined || matches(at, {"enum", "class", name});
      if (is_defined && tokens[at] == name) rewritten[at] += '_';
    }
  }

  /// The vendor's macros define nothing, so a header that holds them may lack a guard.
  void rename_repeats_of(std::string_view variable) {
    const Token* first = nullptr;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (!matches(at, {variable, "["}) && !matches(at, {variable, "="})) continue;
      if (first == nullptr) {
        first = &tokens[at];
      } else if (tokens[at].line == first->line) {
        rewritten[at] += std::to_string(at);
      }
    }
  }

  void rewrite_qualifier(std::size_t at) {
    const Token& token = tokens[at];
    if (token == "__aicore__") {
      rewritten[at] = kDeviceCode;
    } else if (matches(at, {"[", "aicore", "]"})) {
      erase(at, closing(tokens, at));
      rewritten[at] = kDeviceCode;
    } else if (matches(at, {"[", "host", ",", "aicore", "]"})) {
      // This is index arithmetic, which a host's reference calls in its innermost loop.
      erase(at, closing(tokens, at));
    } else if (token == "__global__" || token == "__vector__" || token == "__cube__" ||
               token == "__kfc_workspace__") {
      erase(at, at);
    } else if (matches(at, {"__mix__", "("}) || matches(at, {"KERNEL_TASK_TYPE_DEFAULT", "("}) ||
               matches(at, {"KERNEL_TASK_TYPE", "("})) {
      erase(at, closing(tokens, at + 1));
    } else if (token == "__ubuf__") {
      erase(at, at);
      rewrite_ub_cast(at);
    }
  }

  /// On the chip an address in UB is a pointer. Here a cast has to make it one.
  void rewrite_ub_cast(std::size_t qualifier) {
    std::size_t open = qualifier;
    while (open > 1 && tokens[open].is_name()) --open;
    if (open == 0 || (tokens[open] != "(" && tokens[open] != "<")) return;
    const std::size_t close = closing(tokens, open);
    if (close == tokens.size() || tokens[close - 1] != "*") return;
    const Token& before = tokens[open - 1];
    if (before == "reinterpret_cast" || before == "static_cast") {
      rewritten[open - 1] = fmt::format("{}ub_cast", kOurs);
    } else if (tokens[open] == "(" &&
               (before == "return" || (!before.is_name() && before != ">"))) {
      rewritten[close] = fmt::format(")({}UbAddress)", kOurs);
    }
  }

  void rewrite_launch(std::size_t open) {
    std::size_t close = open + 3;
    while (close < tokens.size() && tokens[close] != ";" && !matches(close, {">", ">", ">", "("}))
      ++close;
    if (close == tokens.size() || tokens[close] == ";") return;
    const std::size_t end = closing(tokens, close + 3);
    if (end == tokens.size()) return;
    if (options_.tiling_key) {
      // The vendor's build never compiles this launch, which may no longer fit its entry.
      while (open > 0 && tokens[open - 1] != ";" && tokens[open - 1] != "{" &&
             tokens[open - 1] != "}")
        --open;
      return erase(open, end);
    }
    rewritten[end] += fmt::format(", {}launch({}, {})", kOurs, call_at(tokens[open], "the launch"),
                                  text_of(range(open + 3, close)));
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
      const bool for_this_key = matches(at, {"KERNEL_TASK_TYPE", "("}) && options_.tiling_key &&
                                is_number(tokens[at + 2], *options_.tiling_key);
      if (for_this_key || matches(at, {"KERNEL_TASK_TYPE_DEFAULT", "("})) {
        const Token* name = last_name(range(at + 2, closing(tokens, at + 1)));
        if (name != nullptr) type = type_named(name->text);
        if (for_this_key) break;
      }
    }
    return type;
  }

  /// Gives a name to each parameter that has none.
  std::vector<EntryParameter> name_parameters(const std::vector<Tokens>& declared) {
    std::vector<EntryParameter> parameters;
    for (const Tokens words : declared) {
      const Token* name = last_name(words);
      const bool is_named = name != nullptr && name != words.data() &&
                            (name == &words.back() || name[1] == "[") && name[-1] != ":" &&
                            name[-1] != "const";
      EntryParameter& parameter = parameters.emplace_back(
          is_named ? std::string(name->text) : fmt::format("argument{}", parameters.size() + 1));
      if (!is_named) rewritten[place_of(words.back())] += ' ' + parameter.name;
      const Token* type = is_named ? last_name({words.data(), name}) : name;
      if (type != nullptr && find_outside(words, "*") == words.size()) parameter.type = type->text;
      parameter.is_pack = is_named && name[-1] == ".";
    }
    return parameters;
  }

  void rewrite_entry(std::size_t keyword) {
    std::size_t start = keyword;
    while (start > 0 && tokens[start - 1] != ";" && tokens[start - 1] != "}" &&
           tokens[start - 1] != "{")
      --start;
    std::size_t open = keyword;
    for (; open < tokens.size(); ++open) {
      if (tokens[open] == "<" || (tokens[open] == "(" && tokens[open - 1].text.starts_with("__"))) {
        open = closing(tokens, open);
      } else if (tokens[open] == "(") {
        break;
      }
    }
    if (open >= tokens.size()) return;
    const Token& name = *last_name(range(keyword, open));

    // As a C function, an entry named `sqrt` would clash with the C library's.
    if (matches(start, {"extern", "\"C\""}) &&
        dlsym(RTLD_DEFAULT, std::string(name.text).c_str()) != nullptr)
      rewritten[start + 1] = "\"C++\"";

    const std::size_t close = closing(tokens, open);
    if (!matches(close, {")", "{"})) return;
    const std::size_t end = closing(tokens, close + 1);
    if (end == tokens.size()) return;

    std::vector<Tokens> declared = split_at_commas(range(open + 1, close));
    for (Tokens& words : declared) words = words.first(find_outside(words, "="));
    std::erase_if(declared, [](Tokens words) {
      return words.empty() || (words.size() == 1 && words[0] == "void");
    });
    const std::vector<EntryParameter> parameters = name_parameters(declared);

    std::vector<std::string> names;
    std::vector<std::string> copies;
    std::string arguments;
    int workspace = options_.workspace_from_end > 0
                        ? static_cast<int>(parameters.size()) - options_.workspace_from_end
                        : -1;
    for (const auto& [parameter, type, is_pack] : parameters) {
      if (const Tokens words = declared[names.size()];
          find_outside(words, "__kfc_workspace__") < words.size())
        workspace = static_cast<int>(names.size());
      names.push_back('"' + parameter + '"');
      copies.push_back(fmt::format("decltype({0}){1} {0}", parameter, is_pack ? "..." : ""));
      arguments += ", " + parameter + (is_pack ? "..." : "");
    }
    int work = 0;
    const Tokens body = range(close + 1, end + 1);
    for (const Tokens part : options_.tiling_key
                                 ? keep_branches_of(*options_.tiling_key, body, *this)
                                 : std::vector{body})
      work |= declarations_.work_reached_from(part);
    // A template library has one entry for all kernels, which takes the kernel as a type.
    const bool is_template = tokens[start] == "template";
    if (work == 0 && is_template) work = declarations_.work_reached_from(tokens);
    rewritten[close + 1] = fmt::format(
        "{{ {0}enter<{1}>({{{2}, {0}KernelType::{3}, {{{4}}}, {5}, {6}}}, []({7}) {8} {{", kOurs,
        work, call_at(name, name.text), kernel_type(range(start, end)), fmt::join(names, ", "),
        workspace, options_.workspace_from_end > 0, fmt::join(copies, ", "), kDeviceCode);
    rewritten[end] = fmt::format("}}{}); }}", arguments);

    result_.entries.emplace_back(name.text);
    const bool is_wanted = options_.entry.substr(0, options_.entry.find('<')) == name.text;
    if (is_wanted && is_template && options_.tiling_key) {
      const Tokens of_template = range(start + 2, std::max(start + 2, closing(tokens, start + 1)));
      rewritten[end] += registration(
          name, name.text, '&' + options_.entry + arguments_from_key(of_template), parameters);
    } else if (is_template && options_.entry == name.text) {
      rewritten[end] += fmt::format(
          " static_assert(false, \"{0} is a template. Give its arguments, as in --entry "
          "'{0}<half>'\");",
          name.text);
    } else if (is_wanted && is_template) {
      rewritten[end] += registration(name, options_.entry, '&' + options_.entry, parameters);
    } else if (is_wanted || (options_.launches_by_name && !is_template)) {
      // A lambda picks the right one where the name is overloaded.
      std::vector<std::string> declarations;
      declarations.reserve(declared.size());
      for (const Tokens words : declared) declarations.push_back(text_of(words));
      rewritten[end] += registration(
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

  const TranslateOptions& options_;
  Declarations declarations_;
  Translation result_;
};

}  // namespace

Translation translate(std::string_view preprocessed, const TranslateOptions& options) {
  return Translator(preprocessed, options).run();
}

}  // namespace tiksim::ascendc
