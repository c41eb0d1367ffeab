// The rows that a transaction has put, held back so that each table takes them in one statement.
#pragma once

#include <map>

#include "store/postgres_array.hpp"
#include "store/rows.hpp"

namespace larder::cli {

class PostgresWrites {
 public:
  void put(const server::Device& device) { devices_[device.id] = device; }
  void put(const server::Lane& lane) { lanes_[{lane.device, lane.name, ""}] = lane; }
  void put(const server::Stream& stream) { streams_[stream.key] = stream; }
  // Without a span, erases the one that ends at `last`.
  void put(const server::StreamKey& key, server::Seq last, const std::optional<server::Span>& span) {
    spans_[{key, last}] = span;
  }
  void put(const server::ClockKey& key, const server::ClockPage& page) { pages_[{key, page.from}] = page; }
  // Of a reading that has been sent.
  void put_time(const server::StreamKey& key, const server::Reading& reading) {
    new_times_[{key, reading.seq}] = reading;
  }
  // Its seq must be free.
  void add(const server::StreamKey& key, const server::Reading& reading);

  // Sends them without waiting for an answer, and forgets them.
  void send(sql::Session& session);

 private:
  void send_spans(sql::Session& session) const;
  void send_times(sql::Session& session) const;
  void send_readings(sql::Session& session) const;

  // One statement may not change a row twice, so only the last state of each is kept.
  std::map<std::string, server::Device> devices_;
  std::map<server::StreamKey, server::Lane> lanes_;
  std::map<server::StreamKey, server::Stream> streams_;
  std::map<std::pair<server::StreamKey, server::Seq>, std::optional<server::Span>> spans_;
  std::map<std::pair<server::ClockKey, Stamp>, server::ClockPage> pages_;
  std::map<std::pair<server::StreamKey, server::Seq>, server::Reading> new_times_;
  PostgresKeys keys_;
  PostgresArray seqs_, times_, qualities_, arrivals_, payloads_, device_times_, children_, errors_, stamps_, guesses_;
};

}  // namespace larder::cli
