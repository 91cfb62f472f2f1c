#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "tiksim/chips.hpp"
#include "tiksim/error.hpp"

namespace tiksim {
namespace {

namespace fs = std::filesystem;
using enum DType;
using testing::AllOf;
using testing::HasSubstr;

std::string refusal(const std::string& chip, const ChipOverrides& overrides = {}) {
  try {
    load_chip(chip, overrides);
  } catch (const RequestError& error) {
    return error.what();
  }
  return "accepted";
}

ChipFigure figure(const Chip& chip, std::string_view key) {
  for (const ChipFigure& one : figures_of(chip)) {
    if (one.key == key) return one;
  }
  return {};
}

TEST(BuiltinChips, EveryFigureHasAUnitABasisAndASource) {
  EXPECT_THAT(builtin_chips(), testing::ElementsAre("310", "910_9362", "910_9363", "910_9372",
                                                    "910_9381", "910_9382", "910_9391", "910_9392",
                                                    "910a", "910b1", "910b2", "910b3", "910b4"));
  for (const std::string& name : builtin_chips()) {
    for (const ChipFigure& one : figures_of(load_chip(name))) {
      EXPECT_NE(one.unit, "") << one.key;
      EXPECT_THAT(one.basis, testing::AnyOf("documented", "measured", "fitted", "assumed"));
      EXPECT_THAT(one.source, testing::Not(testing::EndsWith(".toml"))) << one.key;
    }
  }
}

TEST(BuiltinChips, GenerationsDifferInPathsAndInstructions) {
  const Chip unified = load_chip("Ascend910A");
  EXPECT_EQ(unified.pipes[Buffer::L0C][Buffer::UB], Pipe::V);
  EXPECT_FALSE(unified.has(Op::fixpipe) || unified.has(Op::cross_core_set) || unified.has(bf16));
  EXPECT_TRUE(unified.has(Op::mmad, i32, u8, i8) && unified.has(Op::set_flag));
  EXPECT_FALSE(unified.calibrated);

  const Chip split = load_chip("910B1");
  EXPECT_EQ(split.cores(Unit::vector), 48);
  EXPECT_EQ(split.usable(Buffer::UB), 188'160);
  EXPECT_FALSE(split.has_path(Buffer::L0C, Buffer::UB) || split.has(Op::load3d));
  EXPECT_TRUE(split.has(Op::fixpipe, bf16, f32) && split.adds_atomically(f16) && split.calibrated);
}

TEST(BuiltinChips, AChildCanTakeAnInstructionAway) {
  const Chip chip = load_chip("310");
  EXPECT_FALSE(chip.has(Op::vdiv) || chip.has(Op::vexp, f32) ||
               chip.converts(f32, f16, Round::odd));
  EXPECT_TRUE(chip.has(Op::vexp, f16) && chip.converts(f32, f16));
}

TEST(Overrides, ReplaceFiguresAndListsAndEndTheCalibration) {
  const Chip chip = load_chip("910b3", {{"capacity.ub_kib", "256"}, {"instructions.vdiv", "[]"}});
  EXPECT_EQ(chip.capacity[Buffer::UB], 262'144);
  EXPECT_FALSE(chip.has(Op::vdiv) || chip.calibrated);
  EXPECT_EQ(figure(chip, "capacity.ub_kib").basis, "overridden");
  EXPECT_TRUE(load_chip("910b3", {{"reserved.ub_kib", "8"}}).calibrated);
}

TEST(Overrides, AreChecked) {
  EXPECT_THAT(refusal("910b9"), HasSubstr("Accepted: 310, 910_9362"));
  EXPECT_THAT(refusal("Ascend310P3"),
              HasSubstr("does not model the chip 'Ascend310P3', nor its generation"));
  EXPECT_EQ(load_chip("Ascend910_9391").vector_cores, 48);
  EXPECT_THAT(refusal("910b3", {{"capacity.ub_kb", "1"}}),
              HasSubstr("did you mean 'capacity.ub_kib'"));
  EXPECT_THAT(refusal("910b3", {{"clock", "1"}}), HasSubstr("did you mean 'clock_mhz'"));
  EXPECT_THAT(refusal("910b3", {{"clock_mhz", "fast"}}), HasSubstr("must be a number, in MHz"));
  EXPECT_THAT(refusal("910b3", {{"cores.cube", "2.5"}}), HasSubstr("whole number"));
  EXPECT_THAT(refusal("910b3", {{"capacity.ub_kib", "2.1"}}), HasSubstr("whole 32 B blocks"));
  EXPECT_THAT(refusal("910b3", {{"cores.cube", "8"}}), HasSubstr("it must be 16"));
  for (const char* value : {"0", "-1", "nan", "inf", "1e300"}) {
    EXPECT_THAT(refusal("910b3", {{"clock_mhz", value}}), HasSubstr("must be 1 to 100000 MHz"));
  }
}

class ChipFile : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(folder_ / name, std::ios::binary) << text;
    return folder_ / name;
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / ("tiksim chips é " + std::to_string(getpid()));
};

TEST_F(ChipFile, ExtendsABuiltinChipOrAnotherFile) {
  write("base.toml", "extends = '910b1'\nclock_mhz = { value = 2000, measured = 'our board' }\n");
  const Chip chip = load_chip(write("mine.TOML",
                                    "\xEF\xBB\xBF"
                                    "extends = 'base.toml'\r\ncapacity.l1_kib = 1024\r\n"));
  EXPECT_EQ(chip.name, "mine");
  EXPECT_EQ(chip.cube_cores, 24);
  EXPECT_EQ(chip.capacity[Buffer::L1], 1 << 20);
  EXPECT_EQ(figure(chip, "clock_mhz").source, "our board");
  EXPECT_FALSE(chip.calibrated);
}

TEST_F(ChipFile, MistakesNameTheLine) {
  EXPECT_THAT(refusal(write("a.toml", "extends = '310'\n[cores]\ncubes = 2\n")),
              AllOf(HasSubstr("a.toml:3"), HasSubstr("did you mean 'cores.cube'")));
  EXPECT_THAT(refusal(write("b.toml", "extends = 'b.toml'\n")), HasSubstr("circle"));
  EXPECT_THAT(refusal(write("c.toml", "clock_mhz = 1\n")), HasSubstr("missing"));
  EXPECT_THAT(refusal(write("d.toml", "format_version = 2\n")), HasSubstr("format_version 1"));
  EXPECT_THAT(refusal(write("e.toml", "\nclock_mhz =\n")), HasSubstr("e.toml:2"));
  EXPECT_THAT(refusal(write("f.toml", "extends = '310'\ninstructions.vadd = ['f16 f32']\n")),
              HasSubstr("f.toml:2: instructions.vadd has \"f16 f32\""));
  EXPECT_THAT(refusal("absent.toml"), HasSubstr("No such file"));
}

std::string platform(const std::string& soc, const std::string& generation,
                     const std::string& counts) {
  return "# a comment\r\n[version]\r\nSoC_version=" + soc +
         "\r\nShort_SoC_version = " + generation + "\r\nempty=\r\n[SoCInfo]\r\n" + counts +
         "\r\nl2_size=100663296\r\n[AICoreSpec]\r\n"
         "cube_freq=1500\r\nl0_a_size=65536\r\nl0_b_size=65536\r\nl0_c_size=131072\r\n"
         "l1_size=524288\r\nub_size=131072\r\n[VectorCoreSpec]\r\nub_size=1024\r\n";
}

TEST_F(ChipFile, APlatformFileGivesSizesCountsAndClock) {
  const Chip chip =
      load_chip(write("a.ini", platform("Ascend910_9362", "Ascend910B",
                                        "ai_core_cnt=10\ncube_core_cnt=10\nvector_core_cnt=20")));
  EXPECT_TRUE(chip.split);
  EXPECT_EQ(chip.vector_cores, 20);
  EXPECT_EQ(chip.clock_mhz, 1500);
  EXPECT_EQ(chip.capacity[Buffer::UB], 131'072);
  EXPECT_EQ(chip.l2_bytes, 96 << 20);
  EXPECT_FALSE(chip.calibrated);
}

TEST_F(ChipFile, APlatformFileIsCalibratedOnlyIfItAgreesWithItsBuiltinChip) {
  const auto with_ub = [&](const std::string& bytes) {
    return load_chip(
        write("a.ini", platform("Ascend910B4", "Ascend910B", "ai_core_cnt=20\nvector_core_cnt=40") +
                           "[AICoreSpec]\ncube_freq=1650\nub_size=" + bytes));
  };
  EXPECT_TRUE(with_ub("196608").calibrated);
  EXPECT_FALSE(with_ub("196352").calibrated);
  EXPECT_EQ(with_ub("196352").capacity[Buffer::UB], 196'352);
}

TEST_F(ChipFile, Ascend910BWithoutADigitIsFirstGeneration) {
  const Chip chip = load_chip(
      write("a.ini", platform("Ascend910B", "Ascend910", "ai_core_cnt=30\nvector_core_cnt=0")));
  EXPECT_FALSE(chip.split);
  EXPECT_EQ(chip.vector_cores, 30);
}

TEST_F(ChipFile, PlatformMistakesNameTheKey) {
  EXPECT_THAT(refusal(write("a.ini", platform("Ascend950", "Ascend950", "ai_core_cnt=1"))),
              HasSubstr("Ascend950, which tiksim does not model"));
  EXPECT_TRUE(load_chip(write("a3.ini", platform("Ascend910_9399", "Ascend910_93",
                                                 "ai_core_cnt=2\nvector_core_cnt=4")))
                  .split);
  EXPECT_THAT(refusal(write("b.ini", platform("Ascend310", "Ascend310", ""))),
              HasSubstr("needs ai_core_cnt under [SoCInfo]"));
  EXPECT_THAT(refusal(write("c.ini", platform("Ascend310", "Ascend310", "ai_core_cnt=two"))),
              HasSubstr("c.ini:7: ai_core_cnt must be a number"));
}

}  // namespace
}  // namespace tiksim
