#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "launch/launch_file.hpp"

namespace ww::test {

/// A path within the checkout.
Path repository(const std::string& relative);

/// A scratch folder for one test's files.
class Workspace {
 public:
  const Path& path() const { return folder_.path(); }
  Path write(const std::string& name, const std::string& content) const;

  /// Writes kernel.cu and launch.json. `members` is the launch's JSON without its braces, `source` and `kernel`;
  /// the kernel must be called `kernel`.
  Path write_launch(const std::string& source, const std::string& members) const;
  LaunchFile launch(const std::string& source, const std::string& members) const;

  /// Writes the launch file of a corpus case, such as "gemm/small/plain".
  Path write_case(const std::string& id, const std::string& set = "kernels") const;

 private:
  TemporaryFolder folder_;
};

/// The line of the corpus that describes a case.
std::string case_record(const std::string& id, const std::string& set = "kernels");

/// Whether `action` throws an Error with this status, whose message or fix contains each of `phrases`.
testing::AssertionResult fails_with(const std::function<void()>& action, ExitStatus status,
                                    const std::vector<std::string>& phrases);

}  // namespace ww::test
