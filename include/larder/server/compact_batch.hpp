// Turns a batch of the compact wire into the JSON that its device would have sent on the other wire, with the device's
// own writer. So all that follows is the same for both, and so is the database.
#pragma once

#include <deque>
#include <vector>

#include "../detail/varint.hpp"
#include "../forward/checksum.hpp"
#include "../forward/larder_json.hpp"
#include "../reading/unpack.hpp"
#include "envelope.hpp"
#include "shapes.hpp"
#include "topics.hpp"

namespace larder::server {

// The text of one reading, or of one shape. The whole batch is limited to max_message_bytes once it is JSON.
inline constexpr std::size_t max_compact_text_bytes = 65536;

inline bool is_compact(std::string_view message) { return !message.empty() && (message[0] & 0xC0) == 0x80; }

struct ExpandedBatch {
  std::string json;  // empty if it names a shape that is not known
  std::uint32_t token = 0;
  std::uint32_t first = 0;
  std::size_t records = 0;
};

namespace detail {

namespace compact = larder::detail::compact;
using larder::detail::MemorySource;
using larder::detail::SyncPoint;

// About what a record takes in JSON beside its values.
inline constexpr std::size_t record_keys_bytes = 64;

// Returns how many bytes of checksum end the message.
inline std::size_t read_compact_version(MemorySource& bytes) {
  const int version = bytes.get();
  if (version == compact::checked) return larder::detail::compact_checksum_size;
  if (version != compact::unchecked) throw Malformed("it is of a later compact wire than this receiver knows");
  return 0;
}

// All that `write` puts.
template <typename Write>
std::string written_by(const Write& write) {
  std::string text;
  JsonWriter json(ByteSink::tapped(
      [](void* to, const char* bytes, std::size_t count) { static_cast<std::string*>(to)->append(bytes, count); },
      &text));
  write(json);
  return text;
}

class CompactReader {
 public:
  CompactReader(std::string_view device, std::string_view message, Shapes& shapes, std::size_t& work_bytes)
      : device_(device), bytes_(message.data(), message.size()), shapes_(shapes), work_bytes_(work_bytes) {}

  ExpandedBatch expand() && {
    const std::size_t checksum_size = read_compact_version(bytes_);
    const std::size_t record_count = bytes_.fixed(1);
    const std::uint64_t flags = bytes_.fixed(1);
    summary_.token = bytes_.fixed(compact::token_size);
    summary_.stream = bytes_.fixed(sizeof summary_.stream);
    const std::uint32_t first = seq(bytes_.varint());
    summary_.head = seq(std::uint64_t{first} + seq(bytes_.varint()) - 1);
    summary_.loss_count = flags & compact::loss_count_mask;
    if (first == 0 || summary_.loss_count > max_batch_losses)
      throw Malformed("its first seq or its flags are impossible");

    if ((flags & compact::has_clock) != 0) read_clock();

    ExpandedBatch batch{"", static_cast<std::uint32_t>(summary_.token), first, record_count};
    while (items_.size() < record_count) {
      if (!read_record()) return batch;
    }
    read_losses(first);
    if ((flags & compact::has_arrives) != 0) bytes_.varint();
    for (std::size_t& count = summary_.clock.point_count; count < flags >> compact::point_count_shift; ++count)
      summary_.clock.points[count] = read_point(summary_.clock.sent);
    if ((flags & compact::has_refusal) != 0) read_refusal();
    if ((flags & compact::has_child_key) != 0) read_child_key();
    bytes_.fixed(static_cast<std::uint8_t>(checksum_size));
    require_more();
    if (bytes_.left() != 0) throw Malformed("it goes on after its end");
    batch.json = write_json();
    return batch;
  }

 private:
  struct Item {
    compact::Dating dating;
    bool is_stamp;
    std::uint64_t moment = 0;  // a time or a stamp
    std::optional<std::uint64_t> device_ts{};
    std::array<const SyncPoint*, 2> points{};
    std::string values{};
  };

  static std::uint32_t seq(std::uint64_t number) {
    if (number >= UINT32_MAX) throw Malformed("a seq is over 32 bits");
    return static_cast<std::uint32_t>(number);
  }

  void require_more() const {
    if (!bytes_.is_sound()) throw Malformed("it ends too soon");
  }

  static void require_small(std::size_t size) {
    if (size > max_compact_text_bytes) throw Malformed("a reading or a shape is over 65,536 bytes");
  }

  std::string text_to_zero() {
    std::string text;
    for (int byte = bytes_.get(); byte > 0; byte = bytes_.get()) {
      text.push_back(static_cast<char>(byte));
      require_small(text.size());
    }
    require_more();
    return text;
  }

  std::uint32_t read_round_number() {
    const std::uint64_t coded = bytes_.varint();
    auto number = static_cast<std::uint32_t>(coded >> 3);
    for (std::uint64_t zeros = coded & 7; zeros > 0; --zeros) number *= 10;
    return number;
  }

  void read_clock() {
    larder::detail::ClockReport& clock = summary_.clock;
    clock.id = static_cast<std::uint32_t>(bytes_.fixed(sizeof clock.id));
    clock.sent = bytes_.varint() * larder::detail::one_epoch;
    clock.sent += bytes_.varint();
    clock.tick = {read_round_number(), read_round_number()};
    ticks_ = compact::Timeline(clock.sent);
  }

  const SyncPoint* read_point(Stamp base) {
    const Stamp stamp = base + larder::detail::unzigzag(bytes_.varint());
    const std::uint64_t time = bytes_.fixed(compact::time_size);
    return &points_.emplace_back(SyncPoint{stamp, static_cast<std::int64_t>(time >> 3),
                                           static_cast<std::uint32_t>(bytes_.varint() * larder::detail::error_step_ms),
                                           static_cast<TimeSource>(time & 3), (time & 4) != 0, false});
  }

  // False if it names a shape that is not known.
  bool read_record() {
    const std::uint64_t front = bytes_.varint();
    const std::uint64_t form = (front & 1) != 0 ? bytes_.fixed(1) : last_dating_;
    last_dating_ = form & (compact::dating_mask | compact::is_stamp);
    Item item{static_cast<compact::Dating>(form & compact::dating_mask), (form & compact::is_stamp) != 0};
    compact::Timeline& timeline = item.is_stamp ? ticks_ : times_;
    item.moment = timeline.expected_ms() + larder::detail::unzigzag(front >> 1);
    if (item.dating != compact::Dating::none) timeline.add(item.moment);
    if ((form & compact::has_device_time) != 0)
      item.device_ts = item.moment + larder::detail::unzigzag(bytes_.varint());
    if (form >> compact::point_count_shift > item.points.size()) throw Malformed("a record's form is impossible");
    for (std::size_t i = 0; i < form >> compact::point_count_shift; ++i) item.points[i] = read_point(item.moment);
    require_more();

    std::optional<std::string> values = read_body(static_cast<compact::Body>(form >> compact::body_shift & 3));
    if (!values) return false;
    require_more();
    // Anything else could reach beyond its own record in the JSON.
    if (!is_json_object(values->data(), values->size())) throw Malformed("a reading is not a JSON object");
    text_bytes_ += values->size();
    if (text_bytes_ > max_message_bytes) throw Malformed("it expands to over 4 MiB");
    item.values = std::move(*values);
    items_.push_back(std::move(item));
    return true;
  }

  std::optional<std::string> read_body(compact::Body body) {
    if (body == compact::Body::as_stored) return read_as_stored();
    if (body == compact::Body::differences && !items_.empty()) return read_values(items_.back().values, false);
    if (body == compact::Body::whole_shape) {
      std::string shape = text_to_zero();
      std::string values = read_values(shape, true);
      shapes_.add(device_, std::move(shape));
      return values;
    }
    if (body != compact::Body::named_shape) throw Malformed("a record's form is impossible");
    const std::string* const shape = shapes_.find(device_, static_cast<std::uint32_t>(bytes_.fixed(4)));
    require_more();
    return shape == nullptr ? std::nullopt : std::optional(read_values(*shape, true));
  }

  std::string read_values(const std::string& base, bool is_shape) {
    MemorySource source(base.data(), base.size());
    // The writer counts what does not fit, so a text that is too long is measured and never held.
    std::array<char, max_compact_text_bytes> text;
    JsonWriter json(text.data(), text.size());
    larder::detail::unpack(source, bytes_, json, is_shape);
    work_bytes_ += std::max(base.size(), json.size()) + record_keys_bytes;
    require_small(json.size());
    return {text.data(), json.size()};
  }

  std::string read_as_stored() {
    const std::uint64_t kind = bytes_.varint();
    const std::uint64_t size = bytes_.varint();
    require_small(size);
    if (kind > UINT32_MAX) throw Malformed("a kind is over 32 bits");
    if (size > bytes_.left()) throw Malformed("it ends too soon");
    work_bytes_ += size + record_keys_bytes;
    std::string stored(size, 0);
    for (char& byte : stored) byte = static_cast<char>(bytes_.get());
    const larder::Reading reading{0, static_cast<std::uint32_t>(kind), stored.data(), stored.size()};
    return written_by([&reading](JsonWriter& json) {
      larder::detail::write_values(reading, &larder::detail::Decoders<>::decode, json);
    });
  }

  void read_losses(std::uint32_t first) {
    std::uint64_t count = items_.size();
    for (std::size_t i = 0; i < summary_.loss_count; ++i) {
      const std::uint32_t from = seq(std::uint64_t{first} + seq(bytes_.varint()));
      const std::uint32_t size = seq(bytes_.varint());
      std::string& why = reasons_.at(i) = text_to_zero();
      if (!is_name(why)) why = "unspecified";
      if (size == 0 || (i != 0 && from <= summary_.losses[i - 1].range.last))
        throw Malformed("its losses are empty or out of order");
      summary_.losses[i] = Loss{SeqRange{from, seq(std::uint64_t{from} + size - 1)}, why.c_str()};
      count += size;
    }
    summary_.range = SeqRange{first, seq(first + count - 1)};
  }

  void read_child_key() {
    child_key_ = text_to_zero();
    if (!is_valid_child_key(child_key_.c_str())) throw Malformed("its child_key is no list of keys");
    summary_.child_key = child_key_.c_str();
  }

  void read_refusal() {
    larder::Refusal& refusal = summary_.refusal;
    refusal.after = seq(bytes_.varint());
    refusal.until = seq(std::uint64_t{refusal.after} + seq(bytes_.varint()));
    refusal.count = static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes_.varint(), UINT32_MAX));
    const std::uint64_t id_and_cause = bytes_.varint();
    refusal.id = static_cast<std::uint16_t>(id_and_cause >> 2);
    refusal.cause = static_cast<RefusalCause>(id_and_cause & 3);
    if (refusal.cause > RefusalCause::flash_error) throw Malformed("a refusal's cause is unknown");
  }

  // The records have the seqs that are not lost, in order.
  [[nodiscard]] std::string write_json() const {
    std::string text(
        text_bytes_ + (items_.size() + 1) * spare_bytes + (max_batch_losses + 2) * spare_bytes + points_.size() * 64,
        0);
    JsonWriter json(text.data(), text.size());
    json.raw(larder_encoder().opening);
    std::uint32_t next = summary_.range.first;
    for (const Item& item : items_) {
      for (std::size_t i = 0; i < summary_.loss_count; ++i) {
        if (next == summary_.losses[i].range.first) next = summary_.losses[i].range.last + 1;
      }
      if (&item != items_.data()) json.put(',');
      write_record(json, item, next++);
    }
    larder::detail::close_batch(json, summary_);
    text.resize(json.size());
    return text;
  }

  static void write_record(JsonWriter& json, const Item& item, std::uint32_t its_seq) {
    const bool is_guess = item.is_stamp && item.dating == compact::Dating::estimated;
    const larder::Reading reading{item.moment, is_guess ? estimated_json_kind : json_kind, item.values.data(),
                                  item.values.size()};
    const bool has_time = !item.is_stamp && item.dating != compact::Dating::none && item.moment >> 63 == 0;
    const bool is_estimate = item.dating == compact::Dating::estimated;
    const Time time{static_cast<std::int64_t>(item.moment), !has_time     ? larder::TimeQuality::unknown
                                                            : is_estimate ? larder::TimeQuality::estimated
                                                                          : larder::TimeQuality::synced};
    larder::detail::write_record(
        json, Record{time, &reading, nullptr, its_seq, item.is_stamp, {item.points[0], item.points[1]}});
    // The device's writer no longer has these.
    json.rewind(json.size() - 1);
    if (item.dating == compact::Dating::revised) json.raw(R"(,"time":"revised")");
    if (item.device_ts) json.raw(R"(,"device_ts":)").number(*item.device_ts);
    json.put('}');
  }

  static constexpr std::size_t spare_bytes = 256;  // more than a record's keys, a loss or the envelope take

  std::string_view device_;
  MemorySource bytes_;
  Shapes& shapes_;
  std::size_t& work_bytes_;
  BatchSummary summary_{};
  std::string child_key_;
  compact::Timeline times_;
  compact::Timeline ticks_;
  std::uint64_t last_dating_ = 0;
  std::deque<SyncPoint> points_;
  std::vector<Item> items_;
  std::array<std::string, max_batch_losses> reasons_;
  std::size_t text_bytes_ = 0;
};

}  // namespace detail

// Enters the shapes that the batch tells in `shapes`. Adds the text that it went through to `work_bytes`, even if it
// throws Malformed or lacks a shape.
inline ExpandedBatch expand_batch(std::string_view device, std::string_view message, Shapes& shapes,
                                  std::size_t& work_bytes) {
  detail::require_within_size_limit(message);
  shapes.keep_within_limit();
  return detail::CompactReader(device, message, shapes, work_bytes).expand();
}

inline ExpandedBatch expand_batch(std::string_view device, std::string_view message, Shapes& shapes) {
  std::size_t work_bytes = 0;
  return expand_batch(device, message, shapes, work_bytes);
}

// About the most text that a message of either wire can stand for, found without reading it. Each compact record may
// repeat the longest shape of its device, and all that the message itself spells out.
inline std::size_t weight_of(std::string_view message, std::size_t longest_shape) {
  if (!is_compact(message) || message.size() < 2) return message.size();
  const std::size_t records = static_cast<std::uint8_t>(message[1]);
  const std::size_t each = std::min(longest_shape + message.size(), max_compact_text_bytes);
  return message.size() + records * (each + detail::record_keys_bytes);
}

}  // namespace larder::server
