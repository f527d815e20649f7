#include "schedule/daemon.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "schedule/request.hpp"

namespace ww::schedule {
namespace {

/// More wait in the socket's backlog. It stays below the usual limit on open files.
constexpr size_t kMostClients = 900;
constexpr int kTickMs = 2;

int process_of(int client) {
  ucred peer = {};
  socklen_t size = sizeof peer;
  getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer.pid;
}

Descriptor catch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

class Daemon {
 public:
  Daemon(const Listener& listener, const Policy& policy, const std::function<void(const Job&)>& on_end)
      : listener_(listener), scheduler_(policy), on_end_(on_end) {}

  /// Waits for something to happen, and says whether to go on.
  bool step() {
    const short accepts = clients_.size() < kMostClients ? POLLIN : 0;
    std::vector<pollfd> watched = {{signals_.number(), POLLIN, 0}, {listener_.number(), accepts, 0}};
    for (const auto& [number, client] : clients_) {
      watched.push_back({number, POLLIN, 0});
    }
    if (poll(watched.data(), watched.size(), scheduler_.is_contended() ? kTickMs : -1) < 0 && errno != EINTR)
      throw Fault("cannot wait for clients");
    for (size_t i = 2; i < watched.size(); ++i) {
      if (watched[i].revents != 0) hear(watched[i].fd);
    }
    if (watched[1].revents != 0) admit();
    while (const std::optional<Scheduler::Order> order = scheduler_.decide(clock_.seconds())) {
      const std::string_view word = order->goes ? "go" : "stop";
      if (send(order->job, word.data(), word.size(), MSG_NOSIGNAL) < 0) dismiss(order->job, false);
    }
    return watched.front().revents == 0;
  }

 private:
  void admit() {
    const int client = accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client >= 0) clients_.emplace(client, Descriptor(client));
  }

  void hear(int client) {
    std::array<char, 256> buffer{};
    const ssize_t length = recv(client, buffer.data(), buffer.size(), 0);
    if (length < 0 && errno == EAGAIN) return;
    const std::string_view message(buffer.data(), std::max<ssize_t>(length, 0));
    if (scheduler_.has(client) && message == "paused") return scheduler_.pause(client, clock_.seconds());
    std::optional<Job> job = scheduler_.has(client) ? std::nullopt : job_of(message);
    if (!job) return dismiss(client, message == "done");
    job->process = process_of(client);
    scheduler_.add(client, *job, clock_.seconds());
  }

  void dismiss(int client, bool is_done) {
    if (const std::optional<Job> job = scheduler_.remove(client, is_done, clock_.seconds())) on_end_(*job);
    clients_.erase(client);
  }

  const Listener& listener_;
  Scheduler scheduler_;
  const std::function<void(const Job&)>& on_end_;
  Descriptor signals_ = catch_signals();
  Progress clock_{false};
  std::map<int, Descriptor> clients_;
};

}  // namespace

void give_turns(const Listener& listener, const Policy& policy, const std::function<void()>& on_ready,
                const std::function<void(const Job&)>& on_end) {
  Daemon daemon(listener, policy, on_end);
  on_ready();
  while (daemon.step()) {
  }
}

}  // namespace ww::schedule
