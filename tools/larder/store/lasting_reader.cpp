#include "store/lasting_reader.hpp"

#include "common/failure.hpp"
#include "store/open_store.hpp"

namespace larder::cli {

void LastingReader::query(const std::string& sql, sql::Values values, const sql::Visitor& visit) try {
  if (!session_) {
    session_ = open_session(db_, Access::read);
    session_->plan_by_keys();
  }
  session_->query(sql, values, visit);
} catch (const server::StoreError&) {
  close();
  throw;
} catch (const Failure& failure) {
  // Whether that ends a receiver is for its own connection to say.
  close();
  throw server::StoreError(failure.what());
}

}  // namespace larder::cli
