// A certificate authority for one test, run with the openssl program.
#pragma once

#include "rig/child.hpp"
#include "rig/files.hpp"

namespace larder::test {

class Authority {
 public:
  Authority(std::filesystem::path directory, std::string name)
      : directory_(std::move(directory)), name_(std::move(name)) {
    request(name_, {"-x509", "-days", "2", "-out", file()});
  }

  [[nodiscard]] std::string file() const { return directory_ / (name_ + ".pem"); }

  // Writes NAME.pem and NAME.key, with NAME as the common name. With -1 days it has expired.
  void issue(const std::string& name, const std::string& alt_name, int days = 2) const {
    request(name, {"-addext", "subjectAltName=" + alt_name, "-out", name + ".csr"});
    openssl({"x509", "-req", "-in", name + ".csr", "-CA", file(), "-CAkey", name_ + ".key", "-copy_extensions", "copy",
             "-days", std::to_string(days), "-out", name + ".pem"});
  }

  void openssl(std::vector<std::string> words) const {
    words.insert(words.begin(), rig::find_program("openssl"));
    rig::Child child(directory_, "openssl", std::move(words));
    if (child.wait() != 0) child.fail("failed");
  }

 private:
  void request(const std::string& name, std::vector<std::string> words) const {
    words.insert(words.begin(), {"req", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj",
                                 "/CN=" + name, "-keyout", name + ".key"});
    openssl(std::move(words));
  }

  std::filesystem::path directory_;
  std::string name_;
};

}  // namespace larder::test
