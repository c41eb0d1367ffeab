// The tables of an SQLite database. docs/receiver.md explains them.
#pragma once

#include <cstdint>

namespace larder::cli {

inline constexpr std::int64_t schema_version = 1;

// The version is in a table, and not in the file's header, so that it survives a dump and reload.
inline constexpr const char* sqlite_schema = R"sql(
CREATE TABLE larder_schema (version INTEGER NOT NULL);

CREATE TABLE streams (
  device TEXT NOT NULL, lane TEXT NOT NULL, stream TEXT NOT NULL,
  head INTEGER NOT NULL, through INTEGER NOT NULL, is_current INTEGER NOT NULL,
  last_heard INTEGER NOT NULL, returned_at INTEGER NOT NULL,
  duplicates INTEGER NOT NULL, conflicts INTEGER NOT NULL,
  PRIMARY KEY (device, lane, stream)
) WITHOUT ROWID;

CREATE TABLE readings (
  device TEXT NOT NULL, lane TEXT NOT NULL, stream TEXT NOT NULL, seq INTEGER NOT NULL,
  ts INTEGER NOT NULL, time_quality TEXT NOT NULL, received_at INTEGER NOT NULL, payload TEXT NOT NULL,
  PRIMARY KEY (device, lane, stream, seq)
) WITHOUT ROWID;

CREATE TABLE spans (
  device TEXT NOT NULL, lane TEXT NOT NULL, stream TEXT NOT NULL,
  last_seq INTEGER NOT NULL, first_seq INTEGER NOT NULL, reason TEXT NOT NULL,
  PRIMARY KEY (device, lane, stream, last_seq)
) WITHOUT ROWID;

CREATE VIEW losses AS SELECT device, lane, stream, first_seq, last_seq, reason FROM spans WHERE reason <> '';

CREATE TABLE conflicts (
  device TEXT NOT NULL, lane TEXT NOT NULL, stream TEXT NOT NULL, seq INTEGER NOT NULL,
  ts INTEGER NOT NULL, received_at INTEGER NOT NULL, payload TEXT NOT NULL, time_quality TEXT NOT NULL
);
CREATE INDEX conflicts_by_identity ON conflicts (device, lane, stream, seq);

CREATE TABLE rejections (
  device TEXT NOT NULL, lane TEXT NOT NULL, stream TEXT NOT NULL, seq INTEGER NOT NULL,
  received_at INTEGER NOT NULL, problem TEXT NOT NULL, record TEXT NOT NULL,
  PRIMARY KEY (device, lane, stream, seq)
);
)sql";

}  // namespace larder::cli
