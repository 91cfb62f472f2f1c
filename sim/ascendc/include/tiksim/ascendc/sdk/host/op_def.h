// An operator's definition, and the two ways to register its functions.
#pragma once

#include <deque>
#include <map>
#include <variant>

#include "contexts.h"

namespace tiksim::ascendc {

struct OperatorFunctions {
  ge::graphStatus (*infer_shape)(gert::InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_type)(gert::InferDataTypeContext*) = nullptr;
  ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
  ge::graphStatus (*parse)(gert::TilingParseContext*) = nullptr;
  std::shared_ptr<void> (*make_compile_info)() = nullptr;
  std::vector<int> reads_values_of;  ///< Declarations of inputs.
  Call tiling_set_at{"", 0, ""};
};

/// Of the shared object that is being loaded.
OperatorFunctions& functions_of(const char* type);

}  // namespace tiksim::ascendc

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
namespace ops {

enum Option : uint8_t { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint8_t { ALL, TILING };
enum class FollowType : uint8_t { ALL, DTYPE, FORMAT, SHAPE };
enum class ScalarType : uint8_t {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT16,
  FLOAT32
};

// For the settings that matter only to the vendor's framework.
#define TIKSIM_IGNORED(Name)                \
  template <class... Values>                \
  auto& Name(const Values&... /*values*/) { \
    return *this;                           \
  }

struct OpParamDef {
  OpParamDef& ParamType(Option value) { return presence = value, *this; }
  OpParamDef& DataType(std::vector<ge::DataType> column) {
    return types = std::move(column), *this;
  }
  OpParamDef& Format(std::vector<ge::Format> column) { return formats = std::move(column), *this; }
  /// Unlike a column, a list combines freely with the other tensors.
  OpParamDef& DataTypeList(std::vector<ge::DataType> list) {
    return types_are_free = true, DataType(std::move(list));
  }
  OpParamDef& FormatList(std::vector<ge::Format> list) { return Format({list.front()}); }
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*column*/) { return *this; }
  OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>& /*column*/) { return *this; }
  OpParamDef& FormatForBinQuery(const std::vector<ge::Format>& /*column*/) { return *this; }
  OpParamDef& ValueDepend(Option /*presence*/, DependScope /*scope*/ = DependScope::ALL) {
    return host_reads_values = true, *this;
  }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) type_follows = input;
    if (what == FollowType::ALL || what == FollowType::SHAPE) shape_follows = input;
    return *this;
  }
  OpParamDef& InitValue(double value) { return first_value = value, *this; }
  OpParamDef& OutputShapeDependOnCompute() { return kernel_gives_shape = true, *this; }
  TIKSIM_IGNORED(AutoContiguous)
  TIKSIM_IGNORED(IgnoreContiguous)
  TIKSIM_IGNORED(Scalar)
  TIKSIM_IGNORED(ScalarList)
  TIKSIM_IGNORED(To)
  TIKSIM_IGNORED(Version)
  TIKSIM_IGNORED(Comment)

  std::string name;
  Option presence = REQUIRED;
  std::vector<ge::DataType> types = {};
  std::vector<ge::Format> formats = {};
  bool types_are_free = false;
  bool host_reads_values = false;
  bool kernel_gives_shape = false;
  std::string type_follows = {};
  std::string shape_follows = {};
  std::optional<double> first_value = {};
};

struct OpAttrDef {
  using Value = std::variant<int64_t, float, bool, std::string, std::vector<int64_t>,
                             std::vector<float>, std::vector<bool>>;

// NOLINTBEGIN(bugprone-macro-parentheses): `T` names a type
#define TIKSIM_ATTRIBUTE(Name, T)                                            \
  OpAttrDef& Name() { return value.emplace<T>(), *this; }                    \
  OpAttrDef& Name(T fallback) {                                              \
    return value.emplace<T>(std::move(fallback)), has_default = true, *this; \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  TIKSIM_ATTRIBUTE(Int, int64_t)
  TIKSIM_ATTRIBUTE(Float, float)
  TIKSIM_ATTRIBUTE(Bool, bool)
  TIKSIM_ATTRIBUTE(String, std::string)
  TIKSIM_ATTRIBUTE(ListInt, std::vector<int64_t>)
  TIKSIM_ATTRIBUTE(ListFloat, std::vector<float>)
  TIKSIM_ATTRIBUTE(ListBool, std::vector<bool>)
#undef TIKSIM_ATTRIBUTE
  OpAttrDef& AttrType(Option option) { return presence = option, *this; }
  TIKSIM_IGNORED(Version)
  TIKSIM_IGNORED(Comment)

  std::string name;
  Option presence = REQUIRED;
  Value value = {};
  bool has_default = false;
};

/// The tensors of an operator, or those that it declares anew for one chip.
struct Signature {
  OpParamDef& Input(const char* name) { return named(inputs, name); }
  OpParamDef& Output(const char* name) { return named(outputs, name); }

  template <class T>
  static T& named(std::deque<T>& all, const char* name) {
    const auto found = std::ranges::find(all, name, &T::name);
    return found != all.end() ? *found : all.emplace_back(T{name});
  }

  std::deque<OpParamDef> inputs, outputs;
};

struct OpAICoreConfig : Signature {
  OpAICoreConfig(const char* /*chip*/ = nullptr) {}

  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
    return settings[key] = value, *this;
  }
  TIKSIM_IGNORED(DynamicCompileStaticFlag)
  TIKSIM_IGNORED(DynamicFormatFlag)
  TIKSIM_IGNORED(DynamicRankSupportFlag)
  TIKSIM_IGNORED(DynamicShapeSupportFlag)
  TIKSIM_IGNORED(NeedCheckSupportFlag)
  TIKSIM_IGNORED(PrecisionReduceFlag)

  std::map<std::string, std::string> settings;
};

struct OpAICoreDef {
  OpAICoreDef& SetTiling(decltype(tiksim::ascendc::OperatorFunctions::tiling) function,
                         TIKSIM_HERE) {
    functions->tiling = function;
    functions->tiling_set_at = at("the tiling function");
    return *this;
  }
  OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = {}) {
    return configs[chip] = config, *this;
  }
  TIKSIM_IGNORED(SetCheckSupport)
  TIKSIM_IGNORED(SetOpSelectFormat)
  TIKSIM_IGNORED(SetOpSupportInfo)
  TIKSIM_IGNORED(SetParamGeneralize)
  TIKSIM_IGNORED(LaunchWithZeroEleOutputTensors)

  tiksim::ascendc::OperatorFunctions* functions;
  std::map<std::string, OpAICoreConfig> configs = {};
};

struct OpDef : Signature {
  explicit OpDef(const char* type) : core{&tiksim::ascendc::functions_of(type)} {}

  OpAttrDef& Attr(const char* name) { return named(attributes, name); }
  OpAICoreDef& AICore() { return core; }
  OpDef& SetInferShape(decltype(tiksim::ascendc::OperatorFunctions::infer_shape) function) {
    return core.functions->infer_shape = function, *this;
  }
  OpDef& SetInferDataType(decltype(tiksim::ascendc::OperatorFunctions::infer_type) function) {
    return core.functions->infer_type = function, *this;
  }
  TIKSIM_IGNORED(SetInferShapeRange)
  TIKSIM_IGNORED(FormatMatchMode)
  TIKSIM_IGNORED(EnableFallBack)
  TIKSIM_IGNORED(Comment)

  std::deque<OpAttrDef> attributes;
  OpAICoreDef core;
};

}  // namespace ops

namespace gert {

enum class TilingPlacement : uint8_t { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegister {
 public:
  using Functions = tiksim::ascendc::OperatorFunctions;

  explicit OpImplRegister(const char* type) : functions_(&tiksim::ascendc::functions_of(type)) {}

  OpImplRegister& InferShape(decltype(Functions::infer_shape) function) {
    return functions_->infer_shape = function, *this;
  }
  OpImplRegister& InferDataType(decltype(Functions::infer_type) function) {
    return functions_->infer_type = function, *this;
  }
  OpImplRegister& Tiling(decltype(Functions::tiling) function, size_t /*capacity*/ = 0,
                         TIKSIM_HERE) {
    ops::OpAICoreDef{functions_}.SetTiling(function, at);
    return *this;
  }
  template <class CompileInfo>
  OpImplRegister& TilingParse(decltype(Functions::parse) function) {
    functions_->parse = function;
    functions_->make_compile_info = [] { return std::shared_ptr<void>(new CompileInfo()); };
    return *this;
  }
  OpImplRegister& InputsDataDependency(std::initializer_list<int32_t> inputs) {
    functions_->reads_values_of.insert(functions_->reads_values_of.end(), inputs);
    return *this;
  }
  OpImplRegister& TilingInputsDataDependency(
      std::initializer_list<int32_t> inputs,
      std::initializer_list<TilingPlacement> /*where*/ = {}) {
    return InputsDataDependency(inputs);
  }
  OpImplRegister& OutputShapeDependOnCompute(std::initializer_list<int32_t> /*outputs*/) {
    return *this;
  }
  TIKSIM_IGNORED(InferShapeRange)
  TIKSIM_IGNORED(PrivateAttr)

 private:
  Functions* functions_;
};
#undef TIKSIM_IGNORED

}  // namespace gert
// NOLINTEND(readability-identifier-naming)

namespace tiksim::ascendc {

/// The definition is made later, since it may use globals of files that are not yet initialised.
bool register_operator(const Call& type, ops::OpDef (*define)());

}  // namespace tiksim::ascendc

#define TIKSIM_JOIN_NOW(a, b) a##b
#define TIKSIM_JOIN(a, b) TIKSIM_JOIN_NOW(a, b)

#define OP_ADD(Type, ...)                                                          \
  static const bool tiksim_operator_##Type = ::tiksim::ascendc::register_operator( \
      {__FILE__, __LINE__, #Type}, []() -> ::ops::OpDef { return Type(#Type); })
#define IMPL_OP(Type)                                                         \
  static ::gert::OpImplRegister TIKSIM_JOIN(tiksim_functions_, __COUNTER__) = \
      ::gert::OpImplRegister(#Type)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP
/// Tiling on the device gives the same result as that on the host, which every operator has too.
#define DEVICE_IMPL_OP_OPTILING(Type) IMPL_OP(Type##OnDevice)
#define ASCENDC_EXTERN_C extern "C"
