// The kernel of y = alpha * x. It is compiled once for each type that the operator declares.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                            GM_ADDR tiling) {
  GET_TILING_DATA(plan, tiling);
  GlobalTensor<DTYPE_X> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ DTYPE_X*)x);
  yGm.SetGlobalBuffer((__gm__ DTYPE_X*)y);

  TPipe pipe;
  TQue<TPosition::VECIN, 1> inQueue;
  TQue<TPosition::VECOUT, 1> outQueue;
  pipe.InitBuffer(inQueue, 2, plan.tileLength * sizeof(DTYPE_X));
  pipe.InitBuffer(outQueue, 2, plan.tileLength * sizeof(DTYPE_X));

  const uint32_t step = GetBlockNum() * plan.tileLength;
  for (uint32_t at = GetBlockIdx() * plan.tileLength; at < plan.length; at += step) {
    const uint32_t count = plan.length - at < plan.tileLength ? plan.length - at : plan.tileLength;
    LocalTensor<DTYPE_X> in = inQueue.AllocTensor<DTYPE_X>();
    DataCopy(in, xGm[at], count);
    inQueue.EnQue(in);

    in = inQueue.DeQue<DTYPE_X>();
    LocalTensor<DTYPE_X> out = outQueue.AllocTensor<DTYPE_X>();
    Muls(out, in, (DTYPE_X)plan.alpha, count);
    inQueue.FreeTensor(in);
    outQueue.EnQue(out);

    out = outQueue.DeQue<DTYPE_X>();
    DataCopy(yGm[at], out, count);
    outQueue.FreeTensor(out);
  }
}
