// `larder status`: the ledger of every device in a database.
#pragma once

#include <larder/server/ledger.hpp>
#include <string>

namespace larder::cli {

struct StatusOptions {
  std::string db;
  bool json = false;
};

std::string ledger_as_text(const server::Ledger& ledger);
std::string ledger_as_json(const server::Ledger& ledger);

int run_status(const StatusOptions& options);

}  // namespace larder::cli
