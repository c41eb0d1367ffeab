#include "send/host.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/log.hpp"

namespace larder::cli {

namespace {

// The key is the journal's, so it stays whichever run comes to hold that.
std::string child_key_for(const SendOptions& options, const Places& places) {
  if (options.child_key.empty()) return places.child_key();
  return options.child_key == "none" ? "" : options.child_key;
}

// The receiver names a reading by the key that its batch has, and a journal keeps no key for each reading.
void log_changed_child_key(const std::string& before, const std::string& now, uint32_t pending) {
  if (before == now || (before.empty() && pending == 0)) return;
  log_line(fmt::format("--child-key was {}, and is now {}. Stored readings keep their names{}",
                       before.empty() ? "none" : before, now.empty() ? "none" : now,
                       pending == 0 ? "" : fmt::format(", but the {} pending get new ones", pending)));
}

}  // namespace

Host::Host(const SendOptions& options, const BrokerAccess& broker, std::unique_ptr<FileFlash> flash,
           const Source& source)
    : flash_(std::move(flash)),
      door_(options),
      places_(options, *flash_),
      gateway_(options, broker, *flash_, child_key_for(options, places_)),
      terms_(terms_of(options, broker, source)),
      bookmark_(places_.find(source.name)) {
  terms_.child_key = gateway_.child_key();
  log_changed_child_key(places_.child_key(), terms_.child_key, gateway_.state().pending);
  places_.keep_child_key(terms_.child_key);
  if (!source.is_lasting) places_.forget(source.name);
}

void Host::append(std::deque<InputReading>& readings, const OnAccepted& on_accepted) {
  if (was_last_own_ && std::chrono::steady_clock::now() < guests_turn_until_) return;
  const size_t before = readings.size();
  // If this run is cut short, nobody will ask how far its pipe had got.
  append_from(terms_.source.is_lasting ? terms_.source.name : "", readings, on_accepted);
  was_last_own_ = was_last_own_ || readings.size() != before;
}

void Host::append_from(const std::string& source, std::deque<InputReading>& readings, const OnAccepted& on_accepted) {
  while (gateway_.can_append(readings)) {
    const size_t count = parcel_size(readings);
    if (!source.empty()) places_.intend(source, readings, count, gateway_.state());
    const size_t taken = gateway_.append(readings, count, on_accepted);
    if (!source.empty()) places_.on_appended(taken);
    if (taken == 0) return;
  }
}

std::chrono::milliseconds Host::poll() {
  const std::chrono::milliseconds wait = gateway_.poll();
  for (const GivenUp& reading : gateway_.take_given_up()) {
    given_up_.push_back(reading);
    for (Visit& visit : visits_) visit.given_up.push_back(reading);
  }
  const uint32_t head = gateway_.state().head;
  serve_guests();
  return gateway_.state().head == head ? wait : std::chrono::milliseconds(0);
}

// One for each visit, and then the door.
std::vector<pollfd> Host::guest_sockets() const {
  std::vector<pollfd> sockets;
  for (const Visit& visit : visits_) sockets.push_back({visit.socket.get(), POLLIN, 0});
  sockets.push_back({visits_.size() < most_guests ? door_.descriptor() : -1, POLLIN, 0});
  return sockets;
}

std::vector<pollfd> Host::wakeups() const {
  std::vector<pollfd> sockets = guest_sockets();
  sockets.push_back(gateway_.wakeup());
  return sockets;
}

// In the order of arrival, so that a guest which was killed has given up its source before its next run asks for it.
void Host::serve_guests() {
  std::vector<pollfd> sockets = guest_sockets();
  if (::poll(sockets.data(), sockets.size(), 0) <= 0) return;
  auto socket = sockets.begin();
  for (auto visit = visits_.begin(); visit != visits_.end(); ++socket) {
    // A guest that has left has told its user that its last request was not done.
    const bool stays = socket->revents == 0 || (socket->revents == POLLIN && serve(*visit));
    if (!stays && visit->source && !visit->source->is_lasting) places_.forget(visit->source->name);
    visit = stays ? std::next(visit) : visits_.erase(visit);
  }
  if (socket->revents == 0) return;
  if (std::optional<Descriptor> guest = door_.admit()) visits_.push_back({std::move(*guest)});
}

bool Host::serve(Visit& visit) {
  std::optional<HandoverRequest> request = receive_request(visit.socket.get());
  if (!request) return false;
  HandoverAnswer answer;
  if (visit.source) {
    take_from(*visit.source, *request, answer);
  } else {
    greet(visit, request->terms, answer);
  }
  return answer_guest(visit, std::move(answer));
}

void Host::greet(Visit& visit, const Terms& terms, HandoverAnswer& answer) {
  const std::string& name = terms.source.name;
  const auto reads_it = [&name](const Visit& other) { return other.source && other.source->name == name; };
  answer.error = disagreement(terms_, terms);
  if (answer.error.empty() && (terms_.source.name == name || std::any_of(visits_.begin(), visits_.end(), reads_it))) {
    answer.error = fmt::format("is in use by a send that already reads {}", name);
  }
  answer.exit_status = answer.error.empty() ? EX_OK : EX_UNAVAILABLE;
  if (!answer.error.empty()) return;
  visit.source = terms.source;
  answer.bookmark = places_.find(name);
  // The device is next heard from when the most frequent of its runs comes round.
  if (terms.interval_s != 0 && (terms_.interval_s == 0 || terms.interval_s < terms_.interval_s)) {
    terms_.interval_s = terms.interval_s;
  }
}

void Host::take_from(const Source& source, HandoverRequest& request, HandoverAnswer& answer) {
  if (!source.is_lasting) places_.forget(source.name);  // it has had the last answer
  // A full disk, with no room for the file of places, must not end the host's own work.
  try {
    if (!request.place.empty()) places_.keep(source.name, request.place);
    if (!request.readings.empty()) places_.prepare();
  } catch (const Failure& failure) {
    answer.exit_status = failure.exit_status();
    answer.error = fmt::format("cannot be shared: {}", failure.what());
    return;
  }
  gateway_.count_refused(request.refused);
  if (request.readings.empty()) return;
  append_from(source.name, request.readings, [&answer](size_t count, uint32_t) { answer.taken += count; });
  was_last_own_ = was_last_own_ && answer.taken == 0;
  guests_turn_until_ = std::chrono::steady_clock::now() + std::chrono::seconds(request.readings.empty() ? 0 : 1);
}

bool Host::answer_guest(Visit& visit, HandoverAnswer answer) {
  answer.state = gateway_.state();
  answer.now = gateway_.now();
  answer.given_up = std::exchange(visit.given_up, {});
  return send_message(visit.socket.get(), answer) && answer.exit_status == EX_OK;
}

// Later readings are those of guests, and one of them will take over. A refill is this run's to finish.
bool Host::is_drained_through(uint32_t seq) const {
  const SpoolState now = gateway_.state();
  return gateway_.outstanding() == 0 ||
         (now.head > seq && now.delivered >= seq && gateway_.outstanding() <= now.pending);
}

void Host::close() {
  gateway_.close(terms_.interval_s);
  if (!flash_->is_deleted()) places_.close();
  HandoverAnswer farewell;
  farewell.is_farewell = true;
  for (Visit& visit : visits_) answer_guest(visit, farewell);
}

}  // namespace larder::cli
