// The commands that Python can run in its own process, on arrays that stay where they are.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace ww::python {

struct Request {
  std::string launch_file;
  /// The contents of its buffers, by name. They must last until the command ends.
  std::map<std::string, std::span<const std::byte>> arrays;
  cli::Options options;
};

struct Reply {
  cli::Outcome outcome;
  std::string printed = {};  ///< By the kernel.
  std::map<std::string, std::vector<std::byte>> outputs = {};
};

/// What it has put in the reply stays there if it throws.
using Call = void (*)(const Request&, Reply&);

void run(const Request& request, Reply& reply);
void predict(const Request& request, Reply& reply);
/// Without trying rewrites, which need Clang.
void explain(const Request& request, Reply& reply);

/// A failure is a reply too, as the program would print it.
Reply reply_to(Call call, const Request& request);

}  // namespace ww::python
