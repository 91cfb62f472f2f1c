// An operator project: y = alpha * x. This side defines the operator, and chooses its tiling.
#include <algorithm>

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

#ifndef TILE_LENGTH
#define TILE_LENGTH 2048
#endif

namespace optiling {

BEGIN_TILING_DATA_DEF(ScaleTiling)
TILING_DATA_FIELD_DEF(uint32_t, length);
TILING_DATA_FIELD_DEF(uint32_t, tileLength);
TILING_DATA_FIELD_DEF(float, alpha);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Scale, ScaleTiling)

static ge::graphStatus Tile(gert::TilingContext* context) {
  const uint32_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  if (length % 16 != 0) return ge::GRAPH_FAILED;  // DataCopy moves whole blocks.

  ScaleTiling tiling;
  tiling.set_length(length);
  tiling.set_tileLength(TILE_LENGTH);
  tiling.set_alpha(*context->GetAttrs()->GetFloat(0));
  gert::TilingData* data = context->GetRawTilingData();
  tiling.SaveToBuffer(data->GetData(), data->GetCapacity());
  data->SetDataSize(tiling.GetDataSize());

  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  context->SetBlockDim(std::min(chip.GetCoreNumAiv(), (length + TILE_LENGTH - 1) / TILE_LENGTH));
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

class Scale : public OpDef {
 public:
  explicit Scale(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Attr("alpha").AttrType(OPTIONAL).Float(2.0);
    SetInferShape(InferShape);
    AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
  }
};
OP_ADD(Scale);

}  // namespace ops
