#include "ascendc/operator/types.hpp"

#include <fmt/format.h>

#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim::ascendc {
namespace {

constexpr std::size_t kMostCombinations = 100'000;

std::vector<const ops::OpParamDef*> tensors_of(const Operator& op) {
  std::vector<const ops::OpParamDef*> tensors;
  for (const auto* side : {&op.inputs, &op.outputs}) {
    for (const ops::OpParamDef& tensor : *side) tensors.push_back(&tensor);
  }
  return tensors;
}

/// Each combination with each type that tensor `i` may have.
std::vector<Combination> crossed(const std::vector<Combination>& combinations, std::size_t i,
                                 const std::vector<ge::DataType>& types) {
  std::vector<Combination> all;
  for (Combination combination : combinations) {
    for (const ge::DataType type : types) {
      combination[i].type = type;
      if (all.size() < kMostCombinations) all.push_back(combination);
    }
  }
  return all;
}

}  // namespace

std::vector<Combination> combinations_of(const Operator& op) {
  const std::vector<const ops::OpParamDef*> tensors = tensors_of(op);
  std::size_t columns = 1;
  for (const ops::OpParamDef* tensor : tensors) {
    if (!tensor->types_are_free) columns = std::max(columns, tensor->types.size());
  }
  std::vector<Combination> combinations(columns, Combination(tensors.size()));
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const ops::OpParamDef& tensor = *tensors[i];
    if (!tensor.types_are_free && tensor.type_follows.empty() && tensor.types.size() != columns &&
        tensor.types.size() != 1) {
      throw RequestError(
          fmt::format("{}:{}: {} lists {}, but another tensor lists {}. Entry i of every list "
                      "makes one combination",
                      op.defined_at.file, op.defined_at.line, tensor.name,
                      counted(std::ssize(tensor.types), "type"), columns));
    }
    for (std::size_t column = 0; column < columns; ++column) {
      if (!tensor.types.empty())
        combinations[column][i].type = tensor.types[column % tensor.types.size()];
      if (!tensor.formats.empty())
        combinations[column][i].format = tensor.formats[column % tensor.formats.size()];
    }
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i]->types_are_free) combinations = crossed(combinations, i, tensors[i]->types);
    const auto leader =
        std::ranges::find(op.inputs, tensors[i]->type_follows, &ops::OpParamDef::name);
    if (leader == op.inputs.end()) continue;
    for (Combination& combination : combinations)
      combination[i] = combination[leader - op.inputs.begin()];
  }
  return combinations;
}

std::string_view kernel_type_of(ge::DataType type) {
#define TIKSIM_CASE(name, number, bits, T) \
  if (type == ge::DT_##name) return #T;
  TIKSIM_DATA_TYPES(TIKSIM_CASE)
#undef TIKSIM_CASE
  return "void";
}

std::optional<DType> storage_of(ge::DataType type) {
  using enum DType;
  static const std::map<std::string_view, DType> kStorage{
      {"half", f16},    {"bfloat16_t", bf16}, {"float", f32},   {"double", f64},  {"bool", u8},
      {"int4b_t", u8},  {"int8_t", i8},       {"uint8_t", u8},  {"int16_t", i16}, {"uint16_t", u16},
      {"int32_t", i32}, {"uint32_t", u32},    {"int64_t", i64}, {"uint64_t", u64}};
  const auto found = kStorage.find(kernel_type_of(type));
  return found != kStorage.end() ? std::optional(found->second) : std::nullopt;
}

std::string name_of(ge::DataType type) {
  if (type == ge::DT_FLOAT || type == ge::DT_DOUBLE) return type == ge::DT_FLOAT ? "f32" : "f64";
  const std::string vendors = lower_case(ge::TypeUtils::DataTypeToSerialString(type).substr(3));
  const std::optional<DType> ours = parse_dtype(vendors);
  return ours ? std::string(tiksim::name_of(*ours)) : vendors;
}

bool can_be(const std::string& given, bool is_from_file, ge::DataType type) {
  const std::optional<DType> stored = parse_dtype(given);
  if (name_of(type) == (stored ? std::string(tiksim::name_of(*stored)) : lower_case(given)))
    return true;
  return is_from_file &&
         (stored == storage_of(type) || (stored == DType::u16 && type == ge::DT_BF16));
}

std::string table_of(const Operator& op, const std::vector<Combination>& combinations) {
  constexpr std::size_t kMostRows = 40;
  TableRows rows(1);
  for (const ops::OpParamDef* tensor : tensors_of(op)) rows[0].push_back(tensor->name);
  for (const Combination& combination : combinations) {
    std::vector<std::string> row;
    for (const gert::CompileTimeTensorDesc& tensor : combination)
      row.push_back(name_of(tensor.type));
    if (std::ranges::count(rows, row) == 0) rows.push_back(std::move(row));
    if (rows.size() > kMostRows) return table(rows) + "  and more\n";
  }
  return table(rows);
}

std::string macros_of(const Operator& op, const Combination& combination) {
  std::string text;
#define TIKSIM_TYPE_MACRO(name, number, ...) "#define DT_" #name " " #number "\n"
#define TIKSIM_FORMAT_MACRO(name, number) "#define FORMAT_" #name " " #number "\n"
  text += TIKSIM_DATA_TYPES(TIKSIM_TYPE_MACRO) TIKSIM_FORMATS(TIKSIM_FORMAT_MACRO);
#undef TIKSIM_TYPE_MACRO
#undef TIKSIM_FORMAT_MACRO
  auto given = combination.begin();
  for (const ops::OpParamDef* tensor : tensors_of(op)) {
    std::string name = tensor->name;
    for (char& letter : name)
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    text +=
        fmt::format("#define DTYPE_{0} {1}\n#define ORIG_DTYPE_{0} {2}\n#define FORMAT_{0} {3}\n",
                    name, kernel_type_of(given->type), static_cast<int>(given->type),
                    static_cast<int>(given->format));
    ++given;
  }
  return text;
}

}  // namespace tiksim::ascendc
