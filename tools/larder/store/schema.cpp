#include "store/schema.hpp"

#include <fmt/format.h>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

// The version is in a table, so that it survives a dump and reload. A payload is text and not a JSON type, which would
// refuse \u0000 and rewrite numbers.
constexpr std::string_view schema_template = R"sql(
CREATE TABLE larder_schema (version {integer});
INSERT INTO larder_schema VALUES ({version});

CREATE TABLE streams (
  device {name}, lane {name}, stream {name},
  head {integer}, through {integer}, is_current {integer}, last_heard {integer}, returned_at {integer},
  duplicates {integer}, conflicts {integer},
  PRIMARY KEY (device, lane, stream)
) {keyed};

CREATE TABLE readings (
  device {name}, lane {name}, stream {name}, seq {integer},
  ts {integer}, time_quality {name}, received_at {integer}, payload TEXT NOT NULL,
  PRIMARY KEY (device, lane, stream, seq)
) {keyed};

CREATE TABLE spans (
  device {name}, lane {name}, stream {name}, last_seq {integer}, first_seq {integer}, reason {name},
  PRIMARY KEY (device, lane, stream, last_seq)
) {keyed};

CREATE VIEW losses AS SELECT device, lane, stream, first_seq, last_seq, reason FROM spans WHERE reason <> '';

CREATE TABLE conflicts (
  device {name}, lane {name}, stream {name}, seq {integer},
  ts {integer}, received_at {integer}, payload TEXT NOT NULL, time_quality {name}, id {serial}
);
CREATE INDEX conflicts_by_identity ON conflicts (device, lane, stream, seq, id);

CREATE TABLE rejections (
  device {name}, lane {name}, stream {name}, seq {integer},
  received_at {integer}, problem TEXT NOT NULL, record TEXT NOT NULL,
  PRIMARY KEY (device, lane, stream, seq)
);

CREATE TABLE devices (
  device {name}, heard_at {integer}, link {name}, link_at {integer}, wake_at {integer},
  heartbeat_at {integer}, refused_at {integer},
  every_s {integer}, pending {integer}, free_bytes {integer}, refused {integer}, lost {integer}, wear {integer},
  PRIMARY KEY (device)
) {keyed};

CREATE TABLE lanes (
  device {name}, lane {name},
  newest_stream {name}, newest_seq {integer}, newest_ts {integer}, newest_time_quality {name},
  newest_received_at {integer}, reported_at {integer}, reported_by {name}, gaps_ms {name},
  interleavings {integer}, interleaved_at {integer}, conflict_at {integer}, lost_at {integer},
  PRIMARY KEY (device, lane)
) {keyed};

CREATE TABLE listening (
  id {integer}, since_at {integer}, until_at {integer}, previous_until_at {integer},
  PRIMARY KEY (id)
) {keyed};
INSERT INTO listening VALUES (1, 0, 0, 0);
)sql";

}  // namespace

std::string schema_in(const Dialect& dialect) {
  return fmt::format(schema_template, fmt::arg("name", dialect.name), fmt::arg("integer", dialect.integer),
                     fmt::arg("serial", dialect.serial), fmt::arg("keyed", dialect.keyed),
                     fmt::arg("version", schema_version));
}

void check_schema_version(std::int64_t version, const std::string& shown) {
  if (version > schema_version) {
    throw Failure(EX_DATAERR, fmt::format("{} has schema version {}, newer than this program's {}; upgrade larder",
                                          shown, version, schema_version));
  }
}

}  // namespace larder::cli
