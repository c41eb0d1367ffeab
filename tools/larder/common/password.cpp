#include "common/password.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string_view>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

constexpr size_t max_password_file_bytes = 65535;  // MQTT carries no longer password

// The file is not named: someone may have given the password itself in its place.
Failure bad_password_file(int exit_status, const std::string& why) { return {exit_status, "--password-file " + why}; }

std::string read_password_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(max_password_file_bytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw bad_password_file(EX_NOINPUT, std::string("cannot be read: ") + std::strerror(errno));
  }
  text.resize(static_cast<size_t>(file.gcount()));
  if (text.size() > max_password_file_bytes) throw bad_password_file(EX_DATAERR, "is over 65535 bytes");
  return text;
}

std::string password_in(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.find('\0') != std::string_view::npos) {
    throw bad_password_file(EX_DATAERR, "is UTF-16, or not text: save it as UTF-8");
  }
  if (text.substr(0, byte_order_mark.size()) == byte_order_mark) text.remove_prefix(byte_order_mark.size());
  std::string_view password;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.find_first_not_of(" \t") == std::string_view::npos) continue;
    if (!password.empty()) throw bad_password_file(EX_DATAERR, "has several lines: it should hold the password alone");
    password = line;
  }
  if (password.empty()) throw bad_password_file(EX_DATAERR, "is empty");
  return std::string(password);
}

}  // namespace

std::optional<std::string> find_password(const std::string& file) {
  if (!file.empty()) return password_in(read_password_file(file));
  const char* variable = std::getenv("LARDER_PASSWORD");
  if (variable == nullptr || *variable == '\0') return std::nullopt;
  return variable;
}

}  // namespace larder::cli
