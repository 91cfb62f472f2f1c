// What an operator's inference and tiling functions are given. All their contexts are views of one
// call of the operator, which tiksim fills in.
#pragma once

#include <cstring>
#include <memory>

#include "../tiling/platform/platform_ascendc.h"
#include "graph_types.h"
#include "tiksim/ascendc/launch.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
namespace gert {

struct ContinuousVector {
  size_t GetSize() const { return size; }
  size_t GetCapacity() const { return size; }
  const void* GetData() const { return data; }

  size_t size = 0;
  const void* data = nullptr;
};

template <class T>
struct TypedContinuousVector : ContinuousVector {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): as in the vendor's interface
  const T* GetData() const { return static_cast<const T*>(data); }
};
using ContinuousVectorVector = ContinuousVector;

struct RuntimeAttrs {
  template <class T>
  const T* GetAttrPointer(size_t index) const {
    return index < values.size() ? static_cast<const T*>(values[index].get()) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const auto* GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  const auto* GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  size_t GetAttrNum() const { return values.size(); }

  std::vector<std::shared_ptr<const void>> values;
};

class TilingData {
 public:
  void* GetData() { return words_.data(); }
  const void* GetData() const { return words_.data(); }
  size_t GetCapacity() const { return words_.size() * sizeof(uint64_t); }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t bytes) { size_ = bytes; }
  template <class T>
  ge::graphStatus Append(const T* values, size_t count) {
    if (size_ + count * sizeof(T) > GetCapacity()) return ge::GRAPH_FAILED;
    std::memcpy(static_cast<char*>(GetData()) + size_, values, count * sizeof(T));
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <class T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

 private:
  std::vector<uint64_t> words_ = std::vector<uint64_t>(32768);
  size_t size_ = 0;
};

struct AnchorInstanceInfo {
  size_t GetInstanceStart() const { return start; }
  size_t GetInstanceNum() const { return count; }

  size_t start = 0;
  size_t count = 0;
};

}  // namespace gert
// NOLINTEND(readability-identifier-naming)

namespace tiksim::ascendc {

/// An operator's inputs, or its outputs. One declaration may stand for no tensor, or for several.
struct OperatorTensors {
  gert::Tensor* at(std::size_t index) { return index < present.size() ? &present[index] : nullptr; }
  gert::AnchorInstanceInfo* instances(std::size_t index) {
    return index < declared.size() ? &declared[index] : nullptr;
  }
  gert::Tensor* of_declaration(std::size_t index, std::size_t member = 0) {
    return index < declared.size() && member < declared[index].count
               ? at(declared[index].start + member)
               : nullptr;
  }

  std::vector<gert::Tensor> present;
  std::vector<gert::AnchorInstanceInfo> declared;
};

struct OperatorCall {
  std::string type;
  OperatorTensors inputs, outputs;
  gert::RuntimeAttrs attributes;
  fe::PlatFormInfos platform;
  std::shared_ptr<void> compile_info;

  // What the tiling function chooses
  std::uint64_t key = 0;
  std::uint32_t blocks = 0;
  std::array<std::size_t, 16> workspaces = {};
  std::size_t workspace_count = 0;
  gert::TilingData data;
  std::function<void(Binder&)> list_fields;  ///< Of `data`, where its struct is known.
};

/// Host code is about to give up here. The token pass puts this in each `return GRAPH_FAILED`.
void note_failure(const Call& at, const char* message = "");
/// The call whose tiling function is running, if any.
OperatorCall* call_being_tiled();

}  // namespace tiksim::ascendc

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
namespace gert {

class ExtendedKernelContext {
 public:
  explicit ExtendedKernelContext(tiksim::ascendc::OperatorCall& call) : call_(call) {}

  const char* GetNodeName() const { return call_.type.c_str(); }
  const char* GetNodeType() const { return call_.type.c_str(); }
  const RuntimeAttrs* GetAttrs() const { return &call_.attributes; }
  size_t GetComputeNodeInputNum() const { return call_.inputs.present.size(); }
  size_t GetComputeNodeOutputNum() const { return call_.outputs.present.size(); }
  const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
  size_t GetInputsNum() const { return GetComputeNodeInputNum(); }
  size_t GetOutputsNum() const { return GetComputeNodeOutputNum(); }
  size_t GetIrInputsNum() const { return call_.inputs.declared.size(); }
  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const {
    return call_.inputs.instances(index);
  }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const {
    return call_.outputs.instances(index);
  }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const {
    return GetIrInputInstanceInfo(index);
  }

// The plain form counts the tensors that are present, and the other three count declarations.
#define TIKSIM_INPUT_QUERIES(Result, What, of)                                                  \
  Result GetInput##What(size_t index) const { return of(call_.inputs.at(index)); }              \
  Result GetDynamicInput##What(size_t index, size_t member) const {                             \
    return of(call_.inputs.of_declaration(index, member));                                      \
  }                                                                                             \
  Result GetRequiredInput##What(size_t index) const { return GetDynamicInput##What(index, 0); } \
  Result GetOptionalInput##What(size_t index) const { return GetDynamicInput##What(index, 0); }

  TIKSIM_INPUT_QUERIES(const CompileTimeTensorDesc*, Desc, )
  TIKSIM_INPUT_QUERIES(const Tensor*, Tensor, )
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return call_.outputs.at(index); }

 protected:
  static const StorageShape* shapes_of(const Tensor* tensor) {
    return tensor != nullptr ? &tensor->shape : nullptr;
  }
  static Shape* shape_of(Tensor* tensor) {
    return tensor != nullptr ? &tensor->shape.origin : nullptr;
  }
  static ge::DataType type_of(const Tensor* tensor) {
    return tensor != nullptr ? tensor->type : ge::DT_UNDEFINED;
  }

  tiksim::ascendc::OperatorCall& call_;
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  TIKSIM_INPUT_QUERIES(const Shape*, Shape, shape_of)
  Shape* GetOutputShape(size_t index) { return shape_of(call_.outputs.at(index)); }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  TIKSIM_INPUT_QUERIES(ge::DataType, DataType, type_of)
  ge::DataType GetOutputDataType(size_t index) const { return type_of(call_.outputs.at(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
    if (call_.outputs.at(index) == nullptr) return ge::GRAPH_FAILED;
    call_.outputs.at(index)->type = type;
    return ge::GRAPH_SUCCESS;
  }
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  fe::PlatFormInfos* GetPlatformInfo() const { return &call_.platform; }
  const char* GetCompiledJson() const { return "{}"; }
  template <class T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(call_.compile_info.get());
  }
};

class TilingContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  TIKSIM_INPUT_QUERIES(const StorageShape*, Shape, shapes_of)
#undef TIKSIM_INPUT_QUERIES
  const StorageShape* GetOutputShape(size_t index) const {
    return shapes_of(call_.outputs.at(index));
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return &call_.platform; }
  template <class T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(call_.compile_info.get());
  }
  int32_t GetDeterministic() const { return 0; }

  uint64_t GetTilingKey() const { return call_.key; }
  ge::graphStatus SetTilingKey(uint64_t key) { return set(call_.key, key); }
  uint32_t GetBlockDim() const { return call_.blocks; }
  uint32_t GetSimdNumBlocks() const { return call_.blocks; }
  ge::graphStatus SetBlockDim(uint32_t blocks) { return set(call_.blocks, blocks); }
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
  size_t GetWorkspaceNum() const { return call_.workspace_count; }
  size_t* GetWorkspaceSizes(size_t count) {
    call_.workspace_count = count;
    return count <= call_.workspaces.size() ? call_.workspaces.data() : nullptr;
  }

  // One launch always has the whole chip here, and its outputs follow `InitValue`.
  ge::graphStatus SetScheduleMode(uint32_t /*mode*/) { return ge::GRAPH_SUCCESS; }
  ge::graphStatus SetNeedAtomic(bool /*atomic*/) { return ge::GRAPH_SUCCESS; }
  ge::graphStatus SetLocalMemorySize(uint32_t /*bytes*/) { return ge::GRAPH_SUCCESS; }

  TilingData* GetRawTilingData() { return &call_.data; }
  template <class T>
  T* GetTilingData() {
    if (sizeof(T) > call_.data.GetCapacity()) return nullptr;
    call_.data.SetDataSize(sizeof(T));
    return static_cast<T*>(call_.data.GetData());
  }
  /// The token pass adds `list`, which gives each field of the struct to a binder.
  template <class T, class List>
  T* GetTilingData(List list) {
    T* data = GetTilingData<T>();
    if (data != nullptr)
      call_.list_fields = [=](tiksim::ascendc::Binder& binder) { list(binder, *data); };
    return data;
  }

 private:
  template <class T>
  static ge::graphStatus set(T& field, T value) {
    field = value;
    return ge::GRAPH_SUCCESS;
  }
};

}  // namespace gert
// NOLINTEND(readability-identifier-naming)
