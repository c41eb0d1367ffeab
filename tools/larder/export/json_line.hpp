// A reading, a loss or a refusal as a line of JSON.
#pragma once

#include "export/selection.hpp"
#include "store/changes.hpp"

namespace larder::cli {

// Valid as long as the change is.
ReadingView view_of(const Change& change);

void append_json_line(std::string& text, const ReadingView& reading);
// The same with its cursor, and the times that it replaces.
void append_json_line(std::string& text, const Change& change);

// An object that lacks its closing brace.
std::string open_json_of(const server::StreamKey& key, const Missing& missing);

}  // namespace larder::cli
