#include "tiksim/tiles/vector.hpp"

#include <algorithm>

namespace tiksim::tiles {
namespace {

DType wider(DType a, DType b) { return size_of(a) >= size_of(b) ? a : b; }

}  // namespace

void for_each_run(Index count, DType widest, const std::function<void(const Run&)>& issue) {
  const Index lanes = lanes_of(widest);
  const Index repeats = count / lanes;
  for (Index done = 0; done < repeats; done += kMaxRepeat) {
    issue({done * lanes, done == 0 ? Mask{} : kKeepMask, std::min(kMaxRepeat, repeats - done)});
  }
  if (count % lanes != 0) issue({repeats * lanes, count % lanes, 1});
}

void lanewise(Core& core, BinaryOp op, Ub<> dst, Ub<> src0, Ub<> src1, Index count, Source at) {
  const Scope frame = core.frame(at);
  for_each_run(count, wider(dst.dtype(), src0.dtype()), [&](const Run& run) {
    (core.*op)(dst[run.first], src0[run.first], src1[run.first],
               {.mask = run.mask, .repeat = run.repeat}, Source::current());
  });
}

void lanewise(Core& core, UnaryOp op, Ub<> dst, Ub<> src, Index count, Source at) {
  const Scope frame = core.frame(at);
  for_each_run(count, dst.dtype(), [&](const Run& run) {
    (core.*op)(dst[run.first], src[run.first], {.mask = run.mask, .repeat = run.repeat},
               Source::current());
  });
}

void lanewise(Core& core, ScalarOp op, Ub<> dst, Ub<> src, Immediate scalar, Index count,
              Source at) {
  const Scope frame = core.frame(at);
  for_each_run(count, wider(dst.dtype(), src.dtype()), [&](const Run& run) {
    (core.*op)(dst[run.first], src[run.first], scalar, {.mask = run.mask, .repeat = run.repeat},
               Source::current());
  });
}

void fill(Core& core, Ub<> dst, Immediate value, Index count, Source at) {
  const Scope frame = core.frame(at);
  for_each_run(count, dst.dtype(), [&](const Run& run) {
    core.vector_dup(dst[run.first], value, {.mask = run.mask, .repeat = run.repeat});
  });
}

void convert(Core& core, Ub<> dst, Ub<> src, Index count, Round mode, Source at) {
  const Scope frame = core.frame(at);
  if (mode == Round::none && !core.chip().converts(src.dtype(), dst.dtype())) mode = Round::round;
  for_each_run(count, wider(dst.dtype(), src.dtype()), [&](const Run& run) {
    core.vconv(dst[run.first], src[run.first],
               {.mask = run.mask, .round_mode = mode, .repeat = run.repeat});
  });
}

}  // namespace tiksim::tiles
