// The parsers of what other processes send us, rather than of files.
#pragma once

#include <string>

namespace ww::bench {

/// A request to `ui`, as a line for its path, one for its host and then its body; one to `schedule`; and a kernel's
/// call of printf, as its format and then its arguments.
void read_as_request(const std::string& input);

/// What a child process or a library reports: the injected library, the tracer, nvcc's rule, and LLVM's x86.
void read_as_report(const std::string& input);

}  // namespace ww::bench
