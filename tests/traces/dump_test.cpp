#include <cmath>

#include "rig.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/tensor_file.hpp"

namespace tiksim::test {
namespace {

/// Small whole numbers, which f16 holds exactly. The relay's tile t begins at t.
Array counting(const Shape& shape) {
  Array array(DType::f16, shape);
  for (Index i = 0; i < array.size(); ++i) array.set(i, static_cast<double>((i + i / 4096) % 1024));
  return array;
}

class Dumps : public Traced {
 protected:
  Array dumped(const std::string& request, const Kernel& kernel, const Array& x,
               const Shape& shape) {
    const trace::Dump dump = trace::Dump::parse(request);
    notes = run(kernel, {.inputs = {{"x", x}}, .recorders = {trace::dump_recorder(folder, dump)}})
                .report.notes;
    std::vector<std::string> conversions;
    return load_tensor(folder / dump.file_name(), {"dump", DType::f16, shape}, conversions);
  }
  Array tile(const std::string& request) {
    return dumped(request, {"relay", relay}, counting({2, 3, 4096}), {4096});
  }
  Array matrix(const std::string& request, const Shape& shape) {
    return dumped(request, {"l1", to_fractals_in_l1}, counting({20, 32}), shape);
  }

  std::vector<std::string> notes;
};

TEST_F(Dumps, ShowATensorAfterALine) {
  EXPECT_EQ(tile("tile@1003").get(7), 7);
  EXPECT_EQ(tile("tile@1005").get(7), 14);
  EXPECT_EQ(tile("tile@rig.cpp:1005,execution=2").get(7), 2 * (7 + 2));
  EXPECT_EQ(tile("tile@1003,block=1,execution=1").get(7), 7 + 4);
  EXPECT_THAT(notes, ::testing::ElementsAre("tile@1003,block=1,execution=1.npy holds f16 [4096] "
                                            "from UB, in block 1 on vector 1"));
}

TEST_F(Dumps, UnpackFractals) {
  EXPECT_EQ(matrix("a@2002,layout=zN,rows=20", {20, 32}), counting({20, 32}));
  const Array padded = matrix("a@2002,layout=NZ", {32, 32});
  EXPECT_EQ(padded.get(19 * 32 + 31), 19 * 32 + 31);
  EXPECT_TRUE(std::isnan(padded.get(20 * 32)));
  EXPECT_THAT(notes.at(0), HasSubstr("384 undefined elements saved as NaN"));
  // As stored, the second column of fractals begins with element (0, 16).
  EXPECT_EQ(matrix("a@2002", {2, 2, 16, 16}).get(512), 16);
}

TEST_F(Dumps, SayWhyThereIsNothingToSave) {
  for (const auto& [request, cause] : std::map<std::string, std::string>{
           {"tile", "takes TENSOR@LINE"},
           {"tile@x", "'x' is no line"},
           {"tile@1003,blok=1", "did you mean 'block'"},
           {"tile@1003,block=-1", "block takes a whole number"},
           {"tile@1003,rows=4", "go with a layout"},
           {"tiel@1003", "did you mean 'tile'"},
           {"tile@7", "These lines use it: 1003, 1005, 1007"},
           {"tile@1003,block=2", "no instruction in block 2"},
           {"tile@1003,execution=3", "issues 3 instructions in block 0"},
           {"tile@1003,layout=zN", "add ,rows=R,cols=C"},
           {"tile@1003,layout=zN,rows=65,cols=64", "4,096 elements, too few"}}) {
    EXPECT_THAT(refusal_of([&, &request = request] { tile(request); }), HasSubstr(cause));
  }
  const auto recorder = trace::dump_recorder(folder, trace::Dump::parse("tile@1003"));
  EXPECT_THAT(
      refusal_of([&] { run({"relay", relay}, {.timing_only = true, .recorders = {recorder}}); }),
      HasSubstr("needs values"));
}

TEST_F(Dumps, GoWithTheRunThatMadeThem) {
  registered_kernels().push_back({"relay", relay});
  const auto make = [](const fs::path& to) {
    return trace::dump_recorder(to, trace::Dump::parse("tile@1003"));
  };
  run_scenario({.kernel = "relay"}, {.out = folder, .recorders = {make}});
  EXPECT_TRUE(fs::exists(folder / "tile@1003.npy"));
  write_file(folder / "mine@1.npy", {"the user's own"});
  run_scenario({.kernel = "relay"}, {.out = folder});
  EXPECT_FALSE(fs::exists(folder / "tile@1003.npy"));
  EXPECT_TRUE(fs::exists(folder / "mine@1.npy"));
}

}  // namespace
}  // namespace tiksim::test
