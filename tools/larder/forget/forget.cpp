#include "forget/forget.hpp"

#include <fmt/core.h>

#include <larder/server/topics.hpp>
#include <map>

#include "children/forget_notice.hpp"
#include "children/topic_level.hpp"
#include "command/order.hpp"
#include "common/failure.hpp"
#include "forget/retained_view.hpp"

namespace larder::cli {
namespace {

class Forgetter {
 public:
  Forgetter(RetainedView::Target target, const std::string& root)
      : target_(std::move(target)), latest_(root + "latest/"), sample_(latest_ + "@forget") {}

  // Clears what the wildcard shows. False if the broker gives a wildcard no retained messages, so some may be left.
  bool clear_every_lane() {
    const TopicSet wildcard{latest_ + '+', latest_ + "+/+"};
    if (clear_until_gone(wildcard) || !target_.retain) return true;
    // Either nothing is retained or the broker does not show it. A retained sample tells which.
    {
      RetainedView view(target_, wildcard);
      publish_sample(view);
    }
    if (clear_until_gone(wildcard)) return true;
    RetainedView(target_, {}).clear(sample_);
    return false;
  }

  // `below` is what follows the lane in each topic.
  void clear_lanes(const std::vector<std::string>& lanes, const std::string& below = "") {
    TopicSet topics{latest_ + "main" + below};
    for (const std::string& lane : lanes) topics.insert(fmt::format("{}{}{}", latest_, lane, below));
    clear_until_gone(topics);
  }

  void print_cleared() const {
    for (const std::string& topic : cleared_) fmt::print("cleared {}\n", topic);
  }
  [[nodiscard]] bool has_cleared_any() const { return !cleared_.empty(); }

 private:
  static constexpr int rounds = 3;

  // It stays at the broker only if it comes back, which also shows that this user may read the `latest` topics.
  void publish_sample(RetainedView& view) const try {
    view.publish_and_hear({sample_, "{}", target_.retain});
  } catch (const Failure& failure) {
    if (failure.exit_status() == EX_NOPERM) view.clear(sample_);
    throw;
  }

  // Each round looks at what the last one left, or could not see for the broker's limit on a queue. True if the filters
  // showed a `latest` topic.
  bool clear_until_gone(const TopicSet& filters) {
    std::map<std::string, int> found;  // in how many rounds
    for (;;) {
      RetainedView view(target_, filters);
      if (view.topics().empty()) break;
      for (const std::string& topic : view.topics()) {
        if (++found[topic] == rounds) fail_on(topic);
        if (topic != target_.notice.topic) view.clear(topic);
      }
    }
    for (const auto& [topic, count] : found) {
      if (topic != sample_) cleared_.insert(topic);
    }
    return found.size() > found.count(target_.notice.topic);
  }

  [[noreturn]] void fail_on(const std::string& topic) const {
    throw Failure(EX_NOPERM, fmt::format("{} is still retained: {}", topic,
                                         target_.retain ? "this user may not write it, or the device is active"
                                                        : "it cannot be cleared with --no-retain"));
  }

  RetainedView::Target target_;
  std::string latest_;  // a `latest` topic without its lane
  std::string sample_;  // no lane can have its name
  TopicSet cleared_;
};

// The receivers clear its topics too, so it does not matter here whether the broker lists them.
void forget_one_child(const ForgetOptions& options, const std::string& child, RetainedView::Target target,
                      const std::string& root) {
  if (!is_child_name(child)) throw Failure(EX_USAGE, "--child must be a name as larder status lists it");
  const server::Message notice = as_message({options.device, child, options.ignore}, options.prefix);
  target.notice = {notice.topic, notice.payload};
  Forgetter forgetter(std::move(target), root);
  std::vector<std::string> lanes = options.lanes;
  lanes.emplace_back("+");
  forgetter.clear_lanes(lanes, '/' + child_topic_level(child));
  forgetter.print_cleared();
  if (!forgetter.has_cleared_any()) fmt::print("nothing was retained for the child {} of {}\n", child, options.device);
}

}  // namespace

void run_forget(const ForgetOptions& options) {
  const std::string root = device_root(options.prefix, options.device);
  for (const std::string& lane : options.lanes) {
    if (!server::is_name(lane)) throw Failure(EX_USAGE, "--lane is 1 to 64 characters of A-Z a-z 0-9 _ . : -");
  }
  // To clear a device's link state retires it.
  const RetainedView::Target target{resolve_broker(options.broker),
                                    {root + "up/link", "", !options.no_retain},
                                    !options.no_retain,
                                    RetainedView::Steady::now() + std::chrono::seconds(options.timeout_s)};
  if (options.child) return forget_one_child(options, *options.child, target, root);
  Forgetter forgetter(target, root);
  const bool saw_every_lane = forgetter.clear_every_lane();
  // Without a retained sample, the wildcard's silence is untested.
  if (!saw_every_lane || options.no_retain) forgetter.clear_lanes(options.lanes);
  forgetter.print_cleared();
  if (!saw_every_lane && options.lanes.empty()) {
    throw Failure(EX_CONFIG,
                  "the broker gives a wildcard no retained messages, so lanes other than main may be left. Name each "
                  "of the device's lanes with --lane, or give --no-retain if the broker retains nothing");
  }
  if (!forgetter.has_cleared_any()) {
    fmt::print("nothing was retained for {}{}\n", options.device, saw_every_lane ? "" : " on those lanes");
  }
}

}  // namespace larder::cli
