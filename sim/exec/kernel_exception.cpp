#include "exec/kernel_exception.hpp"

#include <fmt/format.h>

#include "check/finding_log.hpp"
#include "exec/fiber.hpp"
#include "tiksim/error.hpp"

namespace tiksim::exec {

std::string describe_kernel_exception() {
  try {
    throw;
  } catch (const Fiber::Cancelled&) {
    throw;
  } catch (const check::Stop&) {
    throw;
  } catch (const RequestError&) {
    throw;
  } catch (const InternalError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return fmt::format("an exception: {}", error.what());
  } catch (...) {
    return "something that is no std::exception";
  }
}

}  // namespace tiksim::exec
