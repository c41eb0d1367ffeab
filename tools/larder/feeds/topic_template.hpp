// The topic of a republished reading, such as site/{device}/{lane}.
#pragma once

#include "store/changes.hpp"

namespace larder::cli {

class TopicTemplate {
 public:
  // Without `text`, the usual topic under `prefix`. Throws Failure for a template that is no topic, or whose messages
  // could be taken for Larder's own.
  TopicTemplate(const std::optional<std::string>& text, const std::string& prefix);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string topic_of(const Change& change) const;

 private:
  std::string text_;
};

}  // namespace larder::cli
