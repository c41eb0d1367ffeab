// A PostgreSQL URL, and how to speak of it without showing its password.
#pragma once

#include <string>

namespace larder::cli {

bool is_postgres_url(const std::string& db);

// Such as "postgresql://db.example:5432/larder". Throws Failure, which quotes nothing, if the URL cannot be read.
std::string shown_postgres_url(const std::string& url);

}  // namespace larder::cli
