#include "schedule/request.hpp"

#include <algorithm>
#include <charconv>

namespace ww::schedule {

std::optional<Job> job_of(std::string_view message) {
  constexpr std::string_view kHead = "want 1 ";
  if (!message.starts_with(kHead)) return std::nullopt;
  Job job;
  const auto [end, error] = std::from_chars(message.begin() + kHead.size(), message.end(), job.priority);
  if (error != std::errc() || end == message.end() || *end != ' ') return std::nullopt;
  job.name.assign(end + 1, message.end());
  // It goes to a terminal.
  std::ranges::replace_if(job.name, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  return job;
}

}  // namespace ww::schedule
