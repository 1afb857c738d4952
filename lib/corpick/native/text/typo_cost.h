// A weighted edit distance that models typing errors.
#pragma once

#include <string_view>

namespace corpick::text {

// The minimum edit cost, as a negative base-10 log probability. Both arguments are lower-case
// UTF-8.
double compute_typo_cost(std::string_view typed, std::string_view intended);

}  // namespace corpick::text
