#include "command.hpp"
#include "tiksim/catalogue.hpp"

namespace tiksim::cli {
namespace {

Exit list(const Arguments& arguments) {
  const Catalogue all = catalogue();
  print(arguments.has("json") ? to_json(all) : to_text(all, Palette::of(stdout)));
  return Exit::ok;
}

}  // namespace

Command list_command() {
  return {"list", "", "List the kernels and the chips", {{"json", "", "print JSON"}}, list};
}

}  // namespace tiksim::cli
