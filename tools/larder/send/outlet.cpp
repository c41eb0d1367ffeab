#include "send/outlet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <thread>

#include "send/guest.hpp"
#include "send/host.hpp"

namespace larder::cli {
namespace {

// A host has no socket for a moment as it starts and ends. A process that has none for this long is no host.
constexpr std::chrono::seconds door_patience{10};
constexpr std::chrono::seconds least_door_patience{1};

void echo_seqs(uint32_t first, uint32_t last) {
  std::string seqs;
  for (uint32_t seq = first; seq <= last; ++seq) seqs += std::to_string(seq) + '\n';
  if (std::fputs(seqs.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw Failure(EX_IOERR, fmt::format("cannot echo seq {}: {}", first, std::strerror(errno)));
  }
}

}  // namespace

Outlet::Outlet(const SendOptions& options, Input& input, std::function<bool()> is_over)
    : options_(options),
      broker_(resolve_broker(options.broker, options.device)),
      input_(input),
      is_over_(std::move(is_over)) {
  spool_ = open_spool();
  last_seq_ = spool_->state().head;
  if (is_host_) own_.push_back({1, last_seq_});  // no other run answers for those
  start_input();
}

std::unique_ptr<Spool> Outlet::open_spool() {
  for (const auto start = std::chrono::steady_clock::now();;
       std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    auto flash = std::make_unique<FileFlash>();
    const FileFlash::Opened opened = flash->open(options_.journal, static_cast<uint64_t>(options_.journal_size));
    is_host_ = opened == FileFlash::Opened::ok;
    if (is_host_) return std::make_unique<Host>(options_, broker_, std::move(flash), input_.source());
    if (opened == FileFlash::Opened::unrelated) throw journal_failure(options_, EX_DATAERR, flash->error());
    if (opened == FileFlash::Opened::failed) throw journal_failure(options_, EX_CANTCREAT, flash->error());
    try {
      if (std::optional<Descriptor> socket = knock(options_)) {
        return std::make_unique<Guest>(options_, std::move(*socket), terms_of(options_, broker_, input_.source()),
                                       is_over_);
      }
    } catch (const HostGone&) {
      // The journal may be free by now, so try again.
    }
    if (std::chrono::steady_clock::now() - start > (is_over_() ? least_door_patience : door_patience)) {
      throw journal_failure(options_, EX_UNAVAILABLE, flash->error() + ", which takes no lines from this one");
    }
  }
}

void Outlet::start_input() {
  const Bookmark bookmark = spool_->bookmark();
  kept_place_ = bookmark.place;
  input_.start_from(input_.place_among(bookmark));
  input_.limit_readings(spool_->state().max_reading_size);
}

void Outlet::change_host() {
  count_given_up();
  const uint64_t stream = spool_->state().stream;
  spool_.reset();
  spool_ = open_spool();
  if (spool_->state().stream != stream) {
    if (!own_.empty()) {
      throw journal_failure(options_, EX_IOERR,
                            "was deleted or given another --device while this run's readings were pending");
    }
    last_seq_ = spool_->state().head;
  }

  // The last host may have journalled readings, and not lived to say so.
  std::deque<InputReading>& waiting = input_.waiting();
  const Bookmark bookmark = spool_->bookmark();
  const auto last = std::find_if(waiting.begin(), waiting.end(), [&bookmark](const InputReading& reading) {
    return bookmark.place.compare(0, bookmark.place.find('\n'), reading.source_place) == 0;
  });
  if (last != waiting.end()) {
    const auto count = static_cast<size_t>(last - waiting.begin()) + 1;
    waiting.erase(waiting.begin(), last + 1);
    on_accepted(count, bookmark.last_seq);
  }
  // A stamp counts that host's ticks, and this one need not keep what they meant.
  for (InputReading& reading : waiting) {
    if (detail::epoch_of(reading.time.stamp) != 0) reading.time = {at_unix_ms(reading.read_ms), true};
  }
  start_input();
}

template <class Call>
auto Outlet::with_spool(Call call) {
  for (;; change_host()) {
    try {
      return call();
    } catch (const HostGone&) {
      log_line("the send that held the journal has ended");
    }
  }
}

size_t Outlet::read() {
  append();  // the readings' places build on the one that the input has now
  return input_.read(with_spool([this] { return spool_->now(); }));
}

void Outlet::append() {
  with_spool([this] {
    std::deque<InputReading>& waiting = input_.waiting();
    if (const uint64_t bad = input_.bad_lines() - counted_bad_lines_; bad != 0) {
      spool_->count_refused(static_cast<uint32_t>(bad));
      counted_bad_lines_ += bad;
    }
    const std::string last_place =
        waiting.empty() ? kept_place_ : moved_place(kept_place_, waiting.back().source_place);
    spool_->append(waiting, [this](size_t count, uint32_t last_seq) { on_accepted(count, last_seq); });
    if (!waiting.empty() || !input_.source().is_lasting) return;
    // Or a refused line at the end of a log would be refused again by each run.
    const std::string place = input_.place();
    if (place != last_place) spool_->keep_place(place);
    kept_place_ = place;
  });
}

void Outlet::on_accepted(size_t count, uint32_t last_seq) {
  const uint32_t first = last_seq + 1 - static_cast<uint32_t>(count);
  if (own_.empty() || own_.back().last + 1 != first) own_.push_back({first, last_seq});
  own_.back().last = last_seq_ = last_seq;
  if (options_.echo) echo_seqs(first, last_seq);
}

std::chrono::milliseconds Outlet::poll() {
  const std::chrono::milliseconds wait = with_spool([this] { return spool_->poll(); });
  count_given_up();
  return wait;
}

void Outlet::count_given_up() {
  for (const GivenUp& reading : spool_->take_given_up()) {
    const auto has_it = [&reading](Seqs seqs) { return seqs.first <= reading.seq && reading.seq <= seqs.last; };
    if (std::any_of(own_.begin(), own_.end(), has_it)) ++given_up_[reading.reason];
  }
  const uint32_t delivered = spool_->state().delivered;
  while (!own_.empty() && own_.front().last <= delivered) own_.pop_front();
}

}  // namespace larder::cli
