#include "ascendc/source/declarations.hpp"

#include <algorithm>
#include <set>

#include "tiksim/ascendc/launch.hpp"
#include "tiksim/ascendc/tilings.hpp"

namespace tiksim::ascendc {
namespace {

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, token.text) != words.end();
}

/// Every kernel that computes names the memory that it works in.
int work_named_by(const Token& token, bool qualified) {
  if (token == "MatmulService") return kCubeWork | kVectorWork;
  if (is_one_of(token, {"Mmad", "LoadData", "Fixpipe", "MatmulImpl", "MatmulOnCube"}) ||
      (qualified &&
       is_one_of(token, {"A1", "A2", "B1", "B2", "C1", "C2", "CO1", "L1", "L0A", "L0B", "L0C"}))) {
    return kCubeWork;
  }
  return token == "__ubuf__" ||
                 (qualified && is_one_of(token, {"VECIN", "VECOUT", "VECCALC", "LCM", "UB"}))
             ? kVectorWork
             : 0;
}

/// The length of the declaration that `tokens` start with. A body ends it, unless a `;` follows.
std::size_t declaration_length(Tokens tokens) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == ";" || tokens[at] == "}") return at + 1;
    if (!is_one_of(tokens[at], {"(", "{"})) continue;
    const bool is_body = tokens[at] == "{";
    // What a namespace or a linkage block holds are declarations in their own right.
    if (is_body && (std::ranges::count(tokens.first(at), "namespace", &Token::text) > 0 ||
                    (at == 2 && tokens[0] == "extern")))
      return at + 1;
    at = closing(tokens, at);
    const bool goes_on = at + 1 < tokens.size() &&
                         (is_one_of(tokens[at + 1], {";", ",", "{"}) || tokens[0] == "typedef");
    if (is_body && !goes_on) return std::min(at + 1, tokens.size());
  }
  return tokens.size();
}

template <class Visit>
void for_each_declaration(Tokens tokens, const Visit& visit) {
  while (!tokens.empty()) {
    const std::size_t length = declaration_length(tokens);
    visit(tokens.first(length));
    tokens = tokens.subspan(length);
  }
}

/// The library's tiling structs are not in the user's text.
std::vector<Declarations::Field> fields_of_library_tiling(std::string_view type) {
#define TIKSIM_FIELD(name) {#name, "int32_t"},
#define TIKSIM_STRUCT(Name, FIELDS) \
  if (type == #Name) return {FIELDS(TIKSIM_FIELD)};
  TIKSIM_TILINGS(TIKSIM_STRUCT)
#undef TIKSIM_STRUCT
#undef TIKSIM_FIELD
  return {};
}

}  // namespace

Declarations::Declarations(Tokens tokens) : all_(tokens) {
  for_each_declaration(tokens, [this](Tokens declaration) { add(declaration); });
}

void Declarations::add(Tokens declaration) {
  const std::size_t brace = find_outside(declaration, "{");
  const std::size_t keyword =
      std::min(find_outside(declaration, "struct"), find_outside(declaration, "class"));
  if (keyword < brace && brace < declaration.size() &&
      find_outside(declaration.first(brace), "__global__") == brace) {
    const Tokens head = declaration.subspan(keyword + 1, brace - keyword - 1);
    const std::size_t end = closing(declaration, brace);
    const Token* name =
        last_name(declaration[0] == "typedef"
                      ? declaration.subspan(end)
                      : head.first(std::min(find_outside(head, ":"), find_outside(head, "final"))));
    if (name == nullptr) return;
    by_name_.emplace(name->text, declaration);
    if (end < declaration.size())
      struct_bodies_[name->text] = {declaration.subspan(brace + 1, end - brace - 1),
                                    declaration[keyword] == "struct"};
    return;
  }

  // A function, a variable or an alias. Its name stands before the first `(` that is no
  // attribute's.
  Tokens head = declaration.first(std::min(brace, find_outside(declaration, "=")));
  for (std::size_t open = 0; (open = find_outside(head, "(")) < head.size();) {
    const bool is_attribute = open > 0 && head[open - 1].text.starts_with("__");
    head = is_attribute ? head.subspan(std::min(closing(head, open) + 1, head.size()))
                        : head.first(open);
  }
  const Token* name = last_name(head);
  if (name == nullptr) return;
  // A method that is defined outside its class belongs to the class.
  if (const auto before = name - head.data(); before > 2 && head[before - 1] == ":")
    name = last_name(head.first(before));
  if (name != nullptr) by_name_.emplace(name->text, declaration);
}

std::vector<Tokens> Declarations::reached_from(std::vector<Tokens> code) const {
  std::set<std::string_view> seen;
  for (std::size_t done = 0; done < code.size(); ++done) {
    for (const Token& token : Tokens(code[done])) {
      if (!seen.insert(token.text).second) continue;
      const auto [first, last] = by_name_.equal_range(token.text);
      for (auto each = first; each != last; ++each) code.push_back(each->second);
    }
  }
  return code;
}

int Declarations::work_reached_from(Tokens code) const {
  int work = 0;
  for (const Tokens tokens : reached_from({code})) {
    for (std::size_t at = 0; at < tokens.size(); ++at)
      work |= work_named_by(tokens[at], at > 0 && tokens[at - 1] == ":");
  }
  return work;
}

std::vector<Tokens> Declarations::for_host_alone() const {
  std::vector<Tokens> bodies;
  std::vector<Tokens> others;
  for_each_declaration(all_, [&](Tokens declaration) {
    const auto has = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(declaration,
                                 [&](const Token& token) { return is_one_of(token, words); });
    };
    // An entry's own name is left out, since its wrapper on the host often has the same.
    if (has({"__global__", "__aicore__"})) {
      bodies.push_back(
          declaration.subspan(has({"__global__"}) ? find_outside(declaration, "(") : 0));
    } else if (declaration.size() > 1 && declaration.back() != "{" &&
               !is_one_of(declaration[0], {"enum", "using"})) {
      others.push_back(declaration);
    }
  });
  for (const Tokens needed : reached_from(bodies))
    std::erase_if(others, [&](Tokens other) { return other.data() == needed.data(); });
  return others;
}

std::vector<Declarations::Field> Declarations::fields_of(std::string_view type) const {
  const auto body = struct_bodies_.find(type);
  if (body == struct_bodies_.end()) return fields_of_library_tiling(type);
  std::vector<Field> fields;
  bool is_public = body->second.starts_public;
  for_each_declaration(body->second.tokens, [&](Tokens member) {
    for (; member.size() > 2 && is_one_of(member[0], {"public", "protected", "private"});
         member = member.subspan(2))
      is_public = member[0] == "public";
    if (!is_public || member.back() != ";" ||
        is_one_of(member[0], {"static", "constexpr", "const", "using", "typedef", "enum", "struct",
                              "union", "friend", "template"}))
      return;
    const Token* member_type = nullptr;
    for (Tokens part : split_at_commas(member.first(member.size() - 1))) {
      part = part.first(find_outside(part, "="));
      const Token* name = last_name(part);
      const bool is_bit_field = part.size() > 2 && part[part.size() - 2] == ":";
      if (name == nullptr || is_bit_field || find_outside(part, "(") < part.size() ||
          *name == "operator")
        return;
      if (member_type == nullptr) member_type = last_name({part.data(), name});
      if (member_type != nullptr) fields.push_back({name->text, member_type->text});
    }
  });
  return fields;
}

}  // namespace tiksim::ascendc
