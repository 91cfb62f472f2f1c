// A whole layer, forward and backward, against dense attention in double precision. The layouts are
// spelt out here a second time, so that the kernels' own views are checked too.
#include <algorithm>
#include <cmath>

#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

constexpr Index kBatch = 2;
constexpr Index kHeads = 3;
constexpr Index kSeq = 192;
constexpr Index kDim = 32;
constexpr Index kTokens = kBatch * kSeq;
constexpr Index kWidth = kHeads * kDim;

struct Head {
  Index b;
  Index h;

  Index like_q(Index i, Index d) const {
    return (h * kDim + d) / 16 * 16 * kTokens + 16 * (b * kSeq + i) + d % 16;
  }
  Index like_v(Index i, Index d) const {
    return (b * kSeq + i) / 16 * 16 * kWidth + 16 * (h * kDim + d) + i % 16;
  }
  Index like_y(Index i, Index d) const {
    return (b * kHeads + h) * kSeq * kDim + d / 16 * 16 * kSeq + 16 * i + d % 16;
  }
  bool sees(Index i, Index j) const {
    return j / 64 == i / 64 ? j <= i : j < i && j % 64 / 16 == 3 - h % 4;
  }
};

using Values = std::vector<double>;

struct Layer {
  Values q;
  Values k;
  Values v;
  Values dy;
  Values y = Values(q.size());
  Values dq = y;
  Values dk = y;
  Values dv = y;

  void add_query(const Head& head, Index i) {
    Values p(kSeq);
    Values dp(kSeq);
    double sum = 0;
    for (Index j = 0; j < kSeq; ++j) {
      if (!head.sees(i, j)) continue;
      for (Index d = 0; d < kDim; ++d) {
        p[j] += q[head.like_q(i, d)] * k[head.like_q(j, d)];
        dp[j] += dy[head.like_y(i, d)] * v[head.like_v(j, d)];
      }
      sum += p[j] = std::exp(p[j]);
    }
    double mean = 0;
    for (Index j = 0; j < kSeq; ++j) mean += (p[j] /= sum) * dp[j];
    for (Index j = 0; j < kSeq; ++j) {
      const double dz = p[j] * (dp[j] - mean);
      for (Index d = 0; d < kDim && p[j] != 0; ++d) {
        y[head.like_y(i, d)] += p[j] * v[head.like_v(j, d)];
        dv[head.like_v(j, d)] += p[j] * dy[head.like_y(i, d)];
        dq[head.like_q(i, d)] += dz * k[head.like_q(j, d)];
        dk[head.like_v(j, d)] += dz * q[head.like_q(i, d)];
      }
    }
  }
};

void expect_close(const char* name, const Array& got, const Values& want) {
  double largest = 0;
  for (const double value : want) largest = std::max(largest, std::abs(value));
  Index wrong = 0;
  for (Index i = 0; i < got.size(); ++i)
    wrong += std::abs(got.get(i) - want[i]) <= 2e-3 * largest ? 0 : 1;
  EXPECT_EQ(wrong, 0) << name;
}

TEST(AttentionChain, MatchesADoublePrecisionGradient) {
  Random random(6);
  const auto draw = [&](const Shape& shape) {
    Array array(DType::f16, shape);
    random.fill(array);
    return array;
  };
  const Array q = draw({kWidth / 16, kTokens / 16, 16, 16});
  const Array k = draw(q.shape());
  const Array v = draw({kTokens / 16, kWidth / 16, 16, 16});
  const Array dy = draw({kBatch, kHeads, kDim / 16, kSeq / 16, 16, 16});
  Layer layer{q.to_doubles(), k.to_doubles(), v.to_doubles(), dy.to_doubles()};
  for (Index head = 0; head < kBatch * kHeads; ++head) {
    for (Index i = 0; i < kSeq; ++i) layer.add_query({head / kHeads, head % kHeads}, i);
  }

  for (const char* chip : {"910a", "910b3"}) {
    SCOPED_TRACE(chip);
    const auto step = [&](const char* kernel, const Inputs& inputs) {
      const Params shape{{"batch", kBatch}, {"heads", kHeads}, {"seq", kSeq}, {"dim", kDim}};
      return run_verified(kernel, chip, shape, inputs).outputs;
    };
    const auto p = step("dds_matmul", {{"q", q}, {"k", k}});
    const Array& local = p.at("p_local");
    const Array& global = p.at("p_global");
    const auto forward = step("dsd_matmul", {{"w1", local}, {"w2", global}, {"v", v}});
    const auto dp = step("dsd_grad", {{"w1", local}, {"w2", global}, {"v", v}, {"dy", dy}});
    const auto back = step("dds_grad", {{"q", q},
                                        {"k", k},
                                        {"p_local", local},
                                        {"p_global", global},
                                        {"dp_local", dp.at("dw1")},
                                        {"dp_global", dp.at("dw2")}});
    expect_close("y", forward.at("y"), layer.y);
    expect_close("dv", dp.at("dv"), layer.dv);
    expect_close("dq", back.at("dq"), layer.dq);
    expect_close("dk", back.at("dk"), layer.dk);
  }
}

}  // namespace
}  // namespace tiksim::test
