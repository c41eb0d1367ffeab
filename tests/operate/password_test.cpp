// Password files as people save them.
#include "common/password.hpp"

#include "operate/peer.hpp"

namespace larder::test {

TEST_CASE("a password file gives the same password however it was saved") {
  const Scratch scratch;
  const std::string password = " p\xC3\xA4ss #word ";
  const std::string before = GENERATE("", "\xEF\xBB\xBF", "\r\n");
  const std::string after = GENERATE("", "\n", "\r\n", "\r", "\n\n  \n");
  rig::write_file(scratch.path() / "password", before + password + after);
  REQUIRE(cli::find_password(scratch.path() / "password") == password);
}

TEST_CASE("a file that gives no one password is refused, and not quoted") {
  const Scratch scratch;
  const auto require_refused = [&](const std::string& content, const std::string& cause) {
    rig::write_file(scratch.path() / "password", content);
    REQUIRE_THROWS_WITH(cli::find_password(scratch.path() / "password"), Contains(cause) && !Contains("secret"));
  };
  require_refused("\xEF\xBB\xBF\r\n", "is empty");
  require_refused("user\nsecret\n", "several lines");
  require_refused(std::string("\xFF\xFEs\0e\0", 6), "UTF-16");
  require_refused(std::string(65536, 's'), "over 65535 bytes");
  REQUIRE_THROWS_WITH(cli::find_password(scratch.path()), Contains("Is a directory"));
}

TEST_CASE("a password put on the command line is refused, and not repeated") {
  TestRig rig;
  const std::string url = rig.broker().url();
  const Words send = {LARDER_PROGRAM, "send", "--device", "d", "--journal", "j", "--broker"};
  for (const Words& mistake : {Words{url, "--password", "secret"}, Words{url, "--password=secret"},
                               Words{url, "--password-file", "secret"}, Words{"mqtt://d:secret@127.0.0.1:1"}}) {
    const Finished run = rig.run(send + mistake);
    REQUIRE(run.status >= 64);
    REQUIRE_THAT(run.log + run.output, Contains("--password-file") && !Contains("secret"));
  }
  const Finished stray = rig.run({LARDER_PROGRAM, "status", "--db", "fleet.db", "postgresql://d:secret@127.0.0.1:1"});
  REQUIRE(stray.status == 64);
  REQUIRE_THAT(stray.log + stray.output, Contains("must follow") && !Contains("secret"));
}

}  // namespace larder::test
