// What the receiver says to a device, on the wire that the device spoke.
#pragma once

#include "batch.hpp"
#include "compact_batch.hpp"

namespace larder::server::detail {

class Answers {
 public:
  // `other_databases` will answer too. `is_checked` says that the caller is going to add a checksum.
  Answers(UnixMs now, std::size_t other_databases, bool is_checked)
      : now_(now), other_databases_(other_databases), is_checked_(is_checked) {}

  // Throws Malformed.
  [[nodiscard]] std::string time(std::string_view request) const {
    if (is_compact(request)) {
      MemorySource bytes(request.data(), request.size());
      read_compact_version(bytes);
      const auto token = static_cast<std::uint32_t>(bytes.fixed(compact::token_size));
      if (!bytes.is_sound()) throw Malformed("it ends too soon");
      return compact_front(0, token);
    }
    const auto [token] = envelope_fields(request, "token");
    return R"({"token":)" + token_json(token) + now_and_others() + '}';
  }

  // `parts` is how many bytes there are of a reading in parts.
  // The token is last, so that a receipt which has lost its checksum is not believed about what else it lacks.
  [[nodiscard]] std::string receipt(const Batch& batch, Seq through, std::optional<std::size_t> parts = {}) const {
    if (batch.compact_token) return compact_receipt(batch, through, parts);
    return R"({"stream":")" + batch.key.stream + R"(","first":)" + std::to_string(batch.range.first) + R"(,"last":)" +
           std::to_string(batch.range.last) + R"(,"through":)" + std::to_string(through) +
           (parts ? R"(,"parts":)" + std::to_string(*parts) : "") + now_and_others() + R"(,"token":)" +
           batch.token_json + '}';
  }

  [[nodiscard]] std::string request_for_shapes(std::uint32_t token) const {
    return compact_front(compact::lacks_shape, token);
  }

 private:
  // One digit of others at most, since devices have room for no longer receipt.
  [[nodiscard]] std::string now_and_others() const {
    const std::string others = R"(,"others":)" + std::to_string(std::min<std::size_t>(other_databases_, 9));
    return R"(,"now":)" + std::to_string(now_) + (other_databases_ == 0 ? "" : others);
  }

  [[nodiscard]] std::string compact_front(unsigned flags, std::uint32_t token) const {
    return written_by([&](ByteSink& sink) {
      larder::detail::put_fixed(sink, is_checked_ ? compact::checked : compact::unchecked, 1);
      larder::detail::put_fixed(sink, flags | (other_databases_ == 0 ? 0U : compact::has_others), 1);
      larder::detail::put_fixed(sink, token, compact::token_size);
      larder::detail::put_fixed(sink, static_cast<std::uint64_t>(now_), compact::time_size);
    });
  }

  [[nodiscard]] std::string compact_receipt(const Batch& batch, Seq through, std::optional<std::size_t> parts) const {
    const unsigned flags = compact::is_receipt | (parts ? compact::has_parts : 0U);
    return compact_front(flags, batch.compact_token.value_or(0)) + written_by([&](ByteSink& sink) {
             larder::detail::put_fixed(sink, std::stoull(batch.key.stream, nullptr, 16), sizeof(std::uint64_t));
             larder::detail::put_varint(sink, static_cast<std::uint64_t>(batch.range.first));
             larder::detail::put_varint(sink, static_cast<std::uint64_t>(batch.range.size()));
             larder::detail::put_varint(sink,
                                        larder::detail::zigzag(static_cast<std::uint64_t>(through - batch.range.last)));
             if (parts) larder::detail::put_varint(sink, *parts);
           });
  }

  UnixMs now_;
  std::size_t other_databases_;
  bool is_checked_;
};

}  // namespace larder::server::detail
