// The token pass and its helpers, on text alone.
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "ascendc/source/declarations.hpp"
#include "ascendc/source/translate.hpp"
#include "ascendc/source/variables.hpp"
#include "host/compiler_errors.hpp"
#include "tiksim/ascendc/launch.hpp"
#include "workspace.hpp"

namespace tiksim::ascendc {
namespace {

using test::says;
using testing::HasSubstr;

std::string translated(const std::string& text, const TranslateOptions& options = {}) {
  return translate(text, options).text;
}

TEST(TokenPass, ALaunchBecomesACallAndItsConfiguration) {
  EXPECT_THAT(translated("# 7 \"a.asc\"\nk<half><<<p->n >> 1, nullptr, s>>>(x, y);"),
              HasSubstr("(x, y), ::tiksim::ascendc::launch({\"a.asc\", 7, \"the launch\"}, p->n >> "
                        "1, nullptr, s);"));
  EXPECT_THAT(translated("k << < 8 >> > (x);"), says("launch(", ", 8);"));
}

TEST(TokenPass, LeavesOtherTextAlone) {
  for (const std::string text :
       {"friend auto operator<< <T>(S&, A<B<C<T>>>(x));",
        "auto s = \"k<<<1>>>() __global__\"; char c = '\"'; int n = 1'000;",
        "auto s = R\"x(\" __aicore__ )\" )x\";",
        "# 1 \"/usr/include/x.h\" 1 3\n__aicore__ k<<<1>>>();\n"}) {
    EXPECT_EQ(translated(text), text);
  }
}

TEST(TokenPass, EveryWayToNameAKernelsTypeIsRead) {
  for (const auto& [head, body, type] : std::initializer_list<std::array<std::string, 3>>{
           {"__vector__", "", "vector"},
           {"__cube__", "", "cube"},
           {"__mix__(0, 1)", "", "vector"},
           {"__mix__(1, 1)", "", "mixed_1_1"},
           {"[aicore]", "", "deduced"},
           {"__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);", "mixed_1_2"},
           {"__aicore__", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);", "cube"}}) {
    std::string source = "__global__ ";
    source.append(head).append(" void k(int n) {").append(body).append("}");
    EXPECT_THAT(translated(source), HasSubstr("KernelType::" + type + ",")) << source;
  }
}

TEST(TokenPass, KeepsEveryLineWhateverTheText) {
  const std::vector<std::string> words{"__global__",
                                       "__ubuf__",
                                       "__mix__",
                                       "[",
                                       "]",
                                       "aicore",
                                       "(",
                                       ")",
                                       "{",
                                       "}",
                                       "<",
                                       ">",
                                       "<<<",
                                       ">>>",
                                       ",",
                                       ";",
                                       "*",
                                       "=",
                                       "k",
                                       "struct",
                                       "class",
                                       "typedef",
                                       "template",
                                       "void",
                                       ":",
                                       "\n",
                                       "\"",
                                       "R\"",
                                       "/*",
                                       "extern",
                                       "\"C\"",
                                       "# 1",
                                       "public",
                                       "KERNEL_TASK_TYPE_DEFAULT",
                                       "__global__ void k(",
                                       ") {"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (unsigned n = random() % 14; n > 0; --n) text += words[random() % words.size()] + ' ';
    const std::string result = translated(text, {.entry = "k"});
    // Only a literal that is never closed can hold a line's end, and be copied.
    if (text.find('"') != std::string::npos) continue;
    ASSERT_EQ(std::ranges::count(result, '\n'), std::ranges::count(text, '\n')) << text;
  }
}

TEST(Declarations, WorkIsFollowedThroughClassesAndMethodsDefinedOutside) {
  const std::vector<Token> tokens = lex(R"(
    namespace mine {
    template <class T> class Adder { TQue<TPosition::VECIN, 1> queue; };
    template <class T> struct Product { void Run(); };
    template <class T> void Product<T>::Run() { Mmad(c, a, b, p); }
    using Both = Pair<Adder<int>, Product<int>>;
    void scalar(int A1) {}
    })");
  const Declarations declarations(tokens);
  const auto work = [&](std::string_view code) {
    return declarations.work_reached_from(lex(code));
  };
  EXPECT_EQ(work("mine::Adder<half> op;"), kVectorWork);
  EXPECT_EQ(work("mine::Product<half> op;"), kCubeWork);
  EXPECT_EQ(work("Both op;"), kVectorWork | kCubeWork);
  EXPECT_EQ(work("scalar(1);"), 0);
}

TEST(Declarations, FieldsAreThePublicData) {
  const std::vector<Token> tokens = lex(R"(
    struct Tiling {
      uint32_t rows = f(1), cols{2};
      static constexpr int kMost = 4;
      int area() const { return rows * cols; }
      ns::Inner inner;
      int16_t shape[4];
     private:
      int hidden;
    };
    typedef struct { float scale; } Old;)");
  const Declarations declarations(tokens);
  std::string fields;
  for (const char* type : {"Tiling", "Old"}) {
    for (const auto& field : declarations.fields_of(type))
      fields.append(field.type).append(" ").append(field.name).append("; ");
  }
  EXPECT_EQ(fields, "uint32_t rows; uint32_t cols; Inner inner; int16_t shape; float scale; ");
}

TEST(Variables, ComeFromTheUsersLine) {
  const std::string source = R"(void f() {  // 队列
    pipe->InitBuffer(this->queues[i + 1], 2,
                     n * sizeof(half));
    AscendC::LocalTensor<half> xLocal(TPosition::VECIN, 0, n);
    auto y = allocator.Alloc<float, 32>();
    z = LocalTensor<half>(TPosition::VECIN, 0, n);
    Use(LocalTensor<half>(TPosition::VECIN, 0, n));
  })";
  for (const std::string& text : {source, test::with_crlf_and_bom(source)}) {
    EXPECT_EQ(variable_in(text, 2, "InitBuffer"), "queues");
    EXPECT_EQ(variable_in(text, 3, "InitBuffer"), "queues");
    EXPECT_EQ(variable_in(text, 4, "LocalTensor"), "xLocal");
    EXPECT_EQ(variable_in(text, 5, "LocalTensor"), "y");
    EXPECT_EQ(variable_in(text, 6, "LocalTensor"), "z");
    EXPECT_EQ(variable_in(text, 7, "LocalTensor"), "the buffer of line 7");
  }
}

TEST(CompilerErrors, WhatIsLackingHidesItsConsequences) {
  EXPECT_EQ(digest_errors("k.asc: In function ‘void f()’:\n"
                          "k.asc:4:12: error: ‘Sort32’ is not a member of ‘AscendC’\n"
                          "k.asc:4:30: error: expected primary-expression before ‘>’ token\n"
                          "k.asc:5:3: error: ‘info’ was not declared in this scope\n"
                          "k.asc:9:12: error: ‘Sort32’ is not a member of ‘AscendC’\n"),
            "k.asc:4: tiksim does not provide AscendC::Sort32");
}

}  // namespace
}  // namespace tiksim::ascendc
