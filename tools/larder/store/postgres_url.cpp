#include "store/postgres_url.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <memory>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

// libpq would take a piece of such a password for the host, port or user, and quote it in an error.
bool has_stray_at_sign(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  const size_t last = url.rfind('@');
  return last != std::string_view::npos && url.find_first_of("@/?") != last;
}

std::string_view option_named(const PQconninfoOption* options, std::string_view keyword) {
  for (; options->keyword != nullptr; ++options) {
    if (options->keyword == keyword && options->val != nullptr) return options->val;
  }
  return "";
}

// With & or ; in the place of ?, the options become part of a name that errors quote.
bool has_stray_option(const PQconninfoOption* options) {
  const auto holds_one = [options](const char* part) {
    return option_named(options, part).find("password=") != std::string_view::npos;
  };
  return holds_one("dbname") || holds_one("host") || holds_one("user");
}

}  // namespace

bool is_postgres_url(const std::string& db) {
  return db.rfind("postgresql://", 0) == 0 || db.rfind("postgres://", 0) == 0;
}

std::string shown_postgres_url(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconninfoParse(url.c_str(), nullptr),
                                                                               PQconninfoFree);
  const std::string_view port = options ? option_named(options.get(), "port") : "";
  // Where the host is left out, the password stands in the port's place.
  if (!options || has_stray_at_sign(url) || port.find_first_not_of("0123456789,") != std::string_view::npos ||
      has_stray_option(options.get())) {
    throw Failure(EX_USAGE,
                  "--db is not a valid URL: postgresql://[user[:password]@][host][:port][/database][?option=value]. "
                  "Within a part, write @ / ? & % as %40 %2F %3F %26 %25");
  }
  return fmt::format("postgresql://{}{}{}/{}", option_named(options.get(), "host"), port.empty() ? "" : ":", port,
                     option_named(options.get(), "dbname"));
}

}  // namespace larder::cli
