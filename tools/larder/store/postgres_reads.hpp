// The rows that a transaction's batches will ask for, fetched with one query for each table. The store keeps them in
// step with what it puts, and asks the database for whatever is not here.
#pragma once

#include <map>
#include <set>

#include "store/rows.hpp"

namespace larder::cli {

struct PostgresReads {
  // All of a stream's spans that end at `from` or later.
  struct Spans {
    server::Seq from = 0;
    std::map<server::Seq, server::Span> by_last{};
  };

  // All of a stream's stamped readings in `seqs`.
  struct Stamped {
    server::Range seqs;
    std::vector<server::Reading> readings{};
  };

  // Of each clock, so many of the last pages are fetched.
  static constexpr size_t last_pages = 2;

  // A lane is named by a key without a stream.
  static server::StreamKey lane_of(const server::StreamKey& key) { return {key.device, key.lane, ""}; }

  // True if a fetched range shows that none of these seqs has a reading. They then count as taken.
  bool take_if_free(const server::StreamKey& key, server::Range seqs);

  std::map<std::string, server::Device> devices;
  // An empty value stands for a row that does not exist.
  std::map<server::StreamKey, std::optional<server::Lane>> lanes;
  std::map<server::StreamKey, std::optional<server::Stream>> streams;
  std::set<server::StreamKey> lanes_without_streams;
  std::map<server::StreamKey, Spans> spans;
  std::map<server::StreamKey, std::vector<server::Range>> free_seqs;
  std::map<server::StreamKey, Stamped> stamped;
  std::map<server::ClockKey, std::vector<server::ClockPage>> pages;  // in order
};

// Holds the agenda's devices first, and creates those that are new.
PostgresReads fetch_agenda(sql::Session& session, const server::Agenda& agenda);

}  // namespace larder::cli
