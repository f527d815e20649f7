#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace ww {

enum class ExitStatus { done = 0, check_failed = 1, bad_input = 2, unsupported = 3, fault = 4 };

/// A problem that is reported to the user. The message starts with "file:line: " where one is known.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message, std::string fix = "")
      : std::runtime_error(message), status_(status), fix_(std::move(fix)) {}

  ExitStatus status() const { return status_; }
  /// What the user can do about it; may be empty.
  const std::string& fix() const { return fix_; }

 private:
  ExitStatus status_;
  std::string fix_;
};

/// The kernel ran, and did something that it must not.
struct CheckFailed : Error {
  explicit CheckFailed(const std::string& message, std::string fix = "")
      : Error(ExitStatus::check_failed, message, std::move(fix)) {}
};

struct BadInput : Error {
  explicit BadInput(const std::string& message, std::string fix = "")
      : Error(ExitStatus::bad_input, message, std::move(fix)) {}
};

/// The input is valid, but Warpwright cannot handle it.
struct Unsupported : Error {
  explicit Unsupported(const std::string& message, std::string fix = "")
      : Error(ExitStatus::unsupported, message, std::move(fix)) {}
};

/// A fault of ours, or a missing tool.
struct Fault : Error {
  explicit Fault(const std::string& message, std::string fix = "")
      : Error(ExitStatus::fault, message, std::move(fix)) {}
};

}  // namespace ww
