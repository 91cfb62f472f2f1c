// Prints the time of one matrix product on every built-in chip.
#include <cstdio>
#include <tiksim/run.hpp>

int main() {
  for (const std::string& chip : tiksim::builtin_chips()) {
    const tiksim::Result result =
        tiksim::run(tiksim::find_kernel("matmul"),
                    {.chip = tiksim::load_chip(chip), .params = {{"m", 64}, {"n", 256}}});
    if (!result.report.passed()) return 1;
    std::printf("%-6s %.2f us\n", chip.c_str(), result.report.timing->time_us);
  }
}
