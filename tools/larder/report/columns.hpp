// A Series as columns of JSON that compress well, because each number is written as its difference from the one before.
// page/data.js reads them.
#pragma once

#include "report/series.hpp"

namespace larder::cli {

// Members of an object, without its braces. Each of these has a number for each point:
//   "first", "span"                     when it begins, as a difference, and how long it lasts
//   "after_pause"                       1 if the series was silent before it
//   "live", "backfilled", "estimated"   how many such readings it has
// "by_key" has {"scale", "values"} for each key. A value is null for a gap, or "" where the key was not
// mentioned. Otherwise it is the difference of two numbers times `scale`, or the number itself if `scale` is 0. In a
// thinned series, "values" has the extreme that came first and "later_values" the other.
std::string series_as_columns(const Series& series);

}  // namespace larder::cli
