#include "cli/failures.hpp"

#include <new>

#include "remote/failure.hpp"

namespace ww::cli {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const remote::Failure& failure) {
    return failure.error;
  } catch (const std::bad_alloc&) {
    return Unsupported("this computer ran out of memory", "Use a smaller launch, or --jobs 1.");
  } catch (const std::exception& error) {
    return Fault(std::string("internal error: ") + error.what(), "Please report it, with the input.");
  }
}

}  // namespace ww::cli
