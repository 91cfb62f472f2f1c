// DSL calls that no library kernel makes, against values worked out by hand.
#include "findings.hpp"

namespace tiksim::test {
namespace {

using testing::ElementsAre;

/// x holds 0, 1, 2 and so on, and y starts as zeros. Gives the first elements of y.
template <class T>
std::vector<double> computed(Index count, const std::function<void(Core&, Ub<T>, Ub<T>)>& body,
                             const Findings::size_type findings = 0) {
  const Result result = run_on("910b3", [&](Tik& tik) {
    const auto x = tik.input<T>("x", {512}, counting());
    const auto y = tik.inout<T>("y", {512}, all(0));
    tik.launch(Unit::vector, 1, [&](Core& core) {
      const auto in = core.ub<T>("in", {512});
      const auto out = core.ub<T>("out", {512});
      const DataMoveArgs whole{.burst = 512 * sizeof(T) / kBlockBytes};
      core.data_move(in, x, whole);
      core.data_move(out, y, whole);
      body(core, out, in);
      core.data_move(y, out, whole);
    });
  });
  EXPECT_THAT(result.report.findings, testing::SizeIs(findings));
  std::vector<double> values = result.outputs.at("y").to_doubles();
  values.resize(count);
  return values;
}

TEST(DslCalls, Bitwise) {
  using Bits = std::int16_t;
  EXPECT_THAT(computed<Bits>(3, [](Core& core, auto y, auto x) { core.vand(y, x[16], x[48], {}); }),
              ElementsAre(16, 17, 18));
  EXPECT_THAT(computed<Bits>(3, [](Core& core, auto y, auto x) { core.vor(y, x[16], x[32], {}); }),
              ElementsAre(48, 49, 50));
  EXPECT_THAT(computed<Bits>(3, [](Core& core, auto y, auto x) { core.vnot(y, x, {}); }),
              ElementsAre(-1, -2, -3));
}

TEST(DslCalls, CompareAndSelect) {
  EXPECT_THAT(computed<float>(4,
                              [](Core& core, auto y, auto x) {
                                core.vector_dup(y[64], 2, {});
                                core.vcmp(Compare::lt, x, y[64], {});
                                core.vsel(y, x[8], y[64], {});
                              }),
              ElementsAre(8, 9, 2, 2));
  EXPECT_THAT(computed<float>(4,
                              [](Core& core, auto y, auto x) {
                                core.vector_dup(y[64], 2, {});
                                core.vcmpv(Compare::ge, y[128], x, y[64], {});
                                core.vsel(y, y[128], x, -1, {});
                              }),
              ElementsAre(-1, -1, 2, 3));
}

TEST(DslCalls, TwoNansAreNotUnequalAndThatIsAWarning) {
  EXPECT_THAT(computed<float>(
                  1,
                  [](Core& core, auto y, auto x) {
                    core.vector_dup(y[64], NAN, {});
                    core.vcmp(Compare::ne, y[64], y[64], {});
                    core.vsel(y, x[8], x[16], {});
                  },
                  1),
              ElementsAre(16));
}

TEST(DslCalls, MultiplyAddAndTranspose) {
  EXPECT_THAT(computed<float>(3,
                              [](Core& core, auto y, auto x) {
                                core.vector_dup(y, 3, {});
                                core.vmadd(y, x, x[8], {});
                              }),
              ElementsAre(8, 12, 16));
  EXPECT_THAT(computed<half>(3, [](Core& core, auto y, auto x) { core.vtranspose(y, x); }),
              ElementsAre(0, 16, 32));
}

TEST(DslCalls, FusedFormsAndTheMaskedCopy) {
  const auto first_three = [](const auto& body) { return computed<float>(3, body); };
  EXPECT_THAT(first_three([](Core& core, auto y, auto x) {
                core.vadds(y, x, -1, {});
                core.vlrelu(y, y, 0.25, {});
              }),
              ElementsAre(-0.25, 0, 1));
  EXPECT_THAT(first_three([](Core& core, auto y, auto x) {
                core.vector_dup(y, -1, {});
                core.vaddrelu(y, y, x, {});
              }),
              ElementsAre(0, 0, 1));
  EXPECT_THAT(first_three([](Core& core, auto y, auto x) {
                core.vector_dup(y, 2, {});
                core.vsubrelu(y, y, x, {});
                core.vmaddrelu(y, x[8], x, {});
              }),
              ElementsAre(16, 10, 2));
  EXPECT_THAT(first_three([](Core& core, auto y, auto x) { core.vcopy(y, x[8], {.mask = 2}); }),
              ElementsAre(8, 9, 0));
  EXPECT_THAT(first_three([](Core& core, auto y, auto x) {
                core.vcmpvs(Compare::eq, y[128], x, 1, {});
                core.vsel(y, y[128], x[8], -1, {});
              }),
              ElementsAre(-1, 9, -1));
}

TEST(DslCalls, Gathers) {
  EXPECT_THAT(computed<std::int32_t>(
                  3,
                  [](Core& core, auto y, auto x) {
                    core.vmuls(y[64], x, 12, {});
                    core.vgather(y, x, y[64].template reinterpret<std::uint32_t>(), {.base = 4});
                  }),
              ElementsAre(1, 4, 7));
  EXPECT_THAT(computed<std::int32_t>(10,
                                     [](Core& core, auto y, auto x) {
                                       core.vmuls(y[64], x, 64, {});
                                       core.vgatherb(
                                           y, x, y[64].template reinterpret<std::uint32_t>(), {});
                                     }),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 16, 17));
  EXPECT_THAT(computed<float>(3,
                              [](Core& core, auto y, auto x) {
                                core.vreduce(y, x, Keep::third_of_four, {});
                                EXPECT_EQ(core.read<std::uint64_t>(VectorResult::kept).value(), 16);
                              }),
              ElementsAre(2, 6, 10));
}

TEST(DslCalls, AGatherThatLeavesItsTensorIsOutOfBounds) {
  EXPECT_THAT(findings_of(Unit::vector,
                          [](Core& core) {
                            const auto data = core.ub<float>("data", {64});
                            const auto offsets = core.ub<std::uint32_t>("offsets", {64});
                            core.vector_dup(data, 1, {});
                            core.vector_dup(offsets, 1 << 20, {});
                            core.vgather(core.ub<float>("out", {64}), data, offsets, {});
                          }),
              ElementsAre(Is{Kind::out_of_bounds, {"data", "Offsets count bytes"}}));
}

TEST(DslCalls, AMergeStopsWhenAListIsExhausted) {
  EXPECT_THAT(computed<float>(
                  3,
                  [](Core& core, auto y, auto x) {
                    core.vsort32(y[256], x, y[128].template reinterpret<std::uint32_t>(), 2);
                    core.vmrgsort(y, {y[256], y[320], y[256], y[256]},
                                  {.lengths = {32, 2}, .lists = 2, .stop_when_exhausted = true});
                    EXPECT_EQ(core.read<std::uint16_t>(VectorResult::merged, 0).value(), 0);
                    EXPECT_EQ(core.read<std::uint16_t>(VectorResult::merged, 1).value(), 2);
                  }),
              ElementsAre(63, 0, 62));
}

TEST(DslCalls, Reductions) {
  EXPECT_THAT(computed<float>(2,
                              [](Core& core, auto y, auto x) {
                                core.vcmin(y, x[8],
                                           {.repeat = 2, .order = ReduceOrder::only_value});
                              }),
              ElementsAre(8, 72));
  EXPECT_THAT(computed<float>(3, [](Core& core, auto y, auto x) { core.vcpadd(y, x, {}); }),
              ElementsAre(1, 5, 9));
  EXPECT_THAT(computed<float>(1, [](Core& core, auto y,
                                    auto x) { core.vec_reduce_add(y, x, y[64], {.repeat = 3}); }),
              ElementsAre(191 * 192 / 2));
}

TEST(DslCalls, AWordForEachOfManyColumnsIsStagedInPieces) {
  constexpr Index kColumns = 400;
  const Result result = run_on("910b3", [](Tik& tik) {
    const auto words = tik.input<std::uint64_t>(
        "words", {kColumns}, {.generate = [](Array& array, Random&) {
          for (Index i = 0; i < kColumns; ++i)
            array.as<std::uint64_t>()[i] =
                quant_word({.scale = 0.25F, .offset = static_cast<int>(i % 100)});
        }});
    const auto y = tik.output<std::int8_t>("y", {16, kColumns});
    tik.launch(Unit::cube, 1, [&](Core& core) {
      const auto table = core.l1<std::uint64_t>("table", {kColumns});
      const auto a = core.l0a<half>("a", {256});
      const auto b = core.l0b<half>("b", {16 * kColumns});
      const auto sum = core.l0c<float>("sum", {16 * kColumns});
      core.data_move(table, words, {.burst = kColumns / 4});
      core.fill(a, 1, {});
      core.fill(b, 1, {.repeat = kColumns / 16});
      core.mmad(sum, a, b, {.n = kColumns});
      core.fixpipe(y, sum, {.n_size = kColumns, .quant_tensor = table});
    });
    tik.reference(y, {}, [] {
      std::vector<double> expected(16 * kColumns);
      for (std::size_t i = 0; i < expected.size(); ++i)
        expected[i] = static_cast<double>(4 + i % 100);
      return expected;
    });
  });
  EXPECT_THAT(result.report.findings, testing::IsEmpty());
  EXPECT_EQ(result.report.verified, true);
  EXPECT_EQ(result.report.instructions.at(Op::fixpipe), 4);
}

}  // namespace
}  // namespace tiksim::test
