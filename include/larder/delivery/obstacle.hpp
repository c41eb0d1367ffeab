// Deals with a reading that the broker will not carry.
//
// Silence alone proves nothing, so such a reading is first passed over, and the backlog behind it goes on. Then it is
// put on trial. It is sent alone, and if it fails, a control follows: any batch of readings, or else one reading that
// got through before. Each failed trial with a receipted control is a strike. Enough strikes make it `oversize`.
#pragma once

#include "../detail/bytes.hpp"

namespace larder {
namespace detail {

// What is known of the size of a message that failed.
enum class Size : uint8_t { ordinary, larger_than_any_receipted, over_stated_limit };

class Obstacle {
 public:
  enum class Step : uint8_t { trial, control, declare };

  // `seq` is the lane's first seq that is not done. If readings have been passed over, it is the one on trial.
  void follow(uint32_t seq) {
    if (seq != seq_) {
      strikes_ = 0;
      step_ = Step::trial;
    }
    seq_ = seq;
    if (passed_over_ < seq) passed_over_ = 0;
  }

  bool is_present() const { return passed_over_ != 0; }
  uint32_t seq() const { return seq_; }
  uint32_t passed_over() const { return passed_over_; }  // the backlog goes on after this seq
  uint32_t control() const { return control_; }          // 0 if no reading is known to get through
  uint8_t strikes() const { return strikes_; }
  Step step() const { return step_; }
  uint32_t seq_to_declare() const { return is_present() && step_ == Step::declare ? seq_ : 0; }

  // The backlog has had its turn for long enough.
  bool is_trial_overdue() const { return answers_ >= answers_between_trials; }

  void pass_over(uint32_t seq) {
    if (!is_present()) answers_ = 0;
    passed_over_ = larger(passed_over_, seq);
  }

  // The reading on trial got through after all, so the others that were passed over get another chance too.
  void on_trial_receipted() { passed_over_ = 0; }

  void on_trial_failed(Size size) {
    answers_ = 0;
    step_ = Step::control;
    size_ = size;
  }

  // A probe or a control failed, so the trouble may not be with the one reading. To clear all strikes would be little
  // safer, and a broker that drops a message now and then would keep the trial from ever ending.
  void on_link_failed() {
    if (step_ == Step::declare) return;
    strikes_ = static_cast<uint8_t>(strikes_ - smaller(strikes_, uint8_t{strikes_per_link_failure}));
    step_ = Step::trial;
  }

  void on_answer() {
    if (is_present() && !is_trial_overdue()) ++answers_;
  }

  // `seq` is a reading, and its batch was receipted in time.
  void on_reading_receipted(uint32_t seq) {
    control_ = seq;
    if (step_ != Step::control) return;
    step_ = ++strikes_ >= strikes_needed() ? Step::declare : Step::trial;
    has_declared_ = has_declared_ || step_ == Step::declare;
  }

  void set_control(uint32_t seq) { control_ = seq; }

  // A wake is short, so the next trial is the first thing that it does with its backlog. A broker that counts messages
  // may pass only the first of each wake, so once there are strikes, every other wake opens with the trial.
  void on_wake() {
    answers_ = answers_between_trials;
    opens_wake_ = !opens_wake_ && is_present() && strikes_ >= 2 && step_ != Step::declare;
    if (opens_wake_) step_ = Step::trial;
  }

  bool opens_wake() const { return opens_wake_; }

 private:
  static constexpr uint8_t answers_between_trials = 16;
  static constexpr uint8_t strikes_per_link_failure = 2;

  // On a link that loses messages at random, each further strike is about a quarter as likely by chance, at worst.
  uint8_t strikes_needed() const {
    if (size_ == Size::over_stated_limit) return 1;
    if (size_ == Size::ordinary) return has_declared_ ? 12 : 24;
    return has_declared_ ? 4 : 10;
  }

  uint32_t seq_ = 0;
  uint32_t passed_over_ = 0;
  uint32_t control_ = 0;
  uint8_t strikes_ = 0;
  uint8_t answers_ = 0;  // since the last trial
  Step step_ = Step::trial;
  Size size_ = Size::ordinary;
  bool opens_wake_ = false;
  bool has_declared_ = false;  // so this broker is known to have a limit
};

}  // namespace detail
}  // namespace larder
