// How ./dev makes its environment, with stand-ins for the programs that would use the network.

#include "base/process.hpp"
#include "support/workspace.hpp"

namespace ww::test {
namespace {

/// Logs its call and makes the prefix, slowly enough for a second run to arrive. Fails halfway if told to.
const std::string kInstaller = R"(
echo "${0##*/} $1" >>"$HOME/calls"
while [ "$1" != --prefix ]; do shift; done
[ ! -e "$2" ] || exit 9
case "$*" in *" cuda-nvcc=13."*) ;; *) exit 8 ;; esac
mkdir -p "$2/conda-meta"
sleep 0.2
[ ! -e "$HOME/offline" ]
)";

class DevScript : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(home.path() / "bin");
    for (const char* tool : {"bash", "cat", "chmod", "cut", "dirname", "flock", "ls", "mkdir", "mv", "readlink",
                             "realpath", "rm", "sed", "sha256sum", "sleep", "touch", "uname"}) {
      std::filesystem::create_symlink(find_on_path(tool).value(), home.path() / "bin" / tool);
    }
  }

  void install(const std::string& name, const std::string& script) const {
    std::filesystem::permissions(home.write("bin/" + name, "#!/bin/sh\n" + script), std::filesystem::perms::owner_all);
  }

  /// Runs a command line, in which $DEV is the script, on a machine that has only the tools above.
  ProcessResult shell(const std::string& line) const {
    const std::string folder = home.path();
    return run_process({"env", "-i", "-C", folder, "HOME=" + folder, "PATH=" + folder + "/bin",
                        "DEV=" + repository("dev").string(), "bash", "-c", line});
  }

  std::string calls() const { return try_read_file(home.path() / "calls").value_or(""); }

  Workspace home;
};

TEST_F(DevScript, TwoRunsAtOnceMakeOneEnvironment) {
  install("micromamba", kInstaller);
  const ProcessResult result = shell(R"("$DEV" exec ls -d bin & "$DEV" exec ls -d bin; wait)");
  EXPECT_EQ(result.out, "bin\nbin\n") << result.err;
  EXPECT_EQ(calls(), "micromamba create\n");

  const ProcessResult again = shell(R"("$DEV" exec bash -c 'exit 7')");
  EXPECT_EQ(again.status, 7);
  EXPECT_EQ(again.err, "");
}

TEST_F(DevScript, AnUnfinishedEnvironmentIsMadeAgain) {
  install("conda", kInstaller);
  EXPECT_EQ(shell(R"(touch offline; "$DEV" exec ls)").status, 4);
  EXPECT_EQ(shell(R"(rm offline; "$DEV" exec ls)").status, 0);
  EXPECT_EQ(calls(), "conda create\nconda create\n");
}

TEST_F(DevScript, AFolderOfTheUsersIsNeverReplaced) {
  install("micromamba", kInstaller);
  const Path precious = home.write("work/thesis", "text");
  const ProcessResult result = shell(R"(WARPWRIGHT_ENV=work "$DEV" exec ls)");
  EXPECT_NE(result.err.find("is not a conda environment"), std::string::npos) << result.err;
  EXPECT_EQ(try_read_file(precious), "text");
}

TEST_F(DevScript, ADownloadWithTheWrongChecksumIsNotRun) {
  install("curl", R"(while [ "$1" != --output ]; do shift; done; echo 'echo ran >"$HOME/calls"' >"$2")");
  const ProcessResult result = shell(R"("$DEV" exec ls)");
  EXPECT_EQ(result.status, 4);
  EXPECT_NE(result.err.find("wrong SHA-256"), std::string::npos) << result.err;
  EXPECT_EQ(calls(), "");
}

}  // namespace
}  // namespace ww::test
