// Turns one lane of a dump into the batches that its device would have sent.
#pragma once

#include <functional>
#include <string>

#include "inspect/reading_lines.hpp"

namespace larder::cli {

// The stream's id, as the database has it.
std::string stream_name(const Journal& journal);

// Visits the JSON of each batch, in the order of their seqs. Its `clock` is blank.
void for_each_batch(const FoundJournal& lane, const std::function<void(const std::string&)>& visit);

}  // namespace larder::cli
