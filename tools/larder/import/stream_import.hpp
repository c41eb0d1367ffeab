// Settles the batches of a dumped stream as a receiver does, except that they are no sign of life from the device.
#pragma once

#include <cstdint>
#include <larder/server/settle.hpp>
#include <map>
#include <string>

namespace larder::cli {

// Each call is one transaction, and may throw server::StoreError.
class StreamImport {
 public:
  struct Counts {
    std::int64_t stored = 0;
    std::int64_t undated = 0;  // of those stored
    std::int64_t known = 0;    // the database had them already
    std::int64_t conflicts = 0;
  };

  // Tells the database that the stream has issued seqs up to `head`, so that those which are never imported show as
  // missing. The device had receipts up to `delivered`. Without a `child_key`, it takes the lane's.
  StreamImport(server::Store& store, server::StreamKey key, server::Seq head, server::Seq delivered,
               std::string child_key);

  // Its points go with the next batch.
  void set_clock(server::BatchClock clock) { clock_ = std::move(clock); }
  void add_batch(const std::string& json);
  // Those points may give stored readings other times. This takes as many transactions as that needs.
  void finish_dating();

  [[nodiscard]] const Counts& counts() const { return counts_; }
  // How many of the stream's seqs have no reading, by their reason or "pending".
  std::map<std::string, std::int64_t> missing();

 private:
  server::Stream find_or_add_stream();
  void drop_receipted_copies(server::Batch& batch);
  server::Settled settle_unheard(server::Batch& batch);

  server::Store& store_;
  server::StreamKey key_;
  server::Seq delivered_;
  std::string child_key_;
  server::BatchClock clock_;
  Counts counts_;
};

}  // namespace larder::cli
