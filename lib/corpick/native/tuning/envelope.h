// MERT's line search: the best hypotheses as the weights move along a line (Och, 2003).
#pragma once

#include <vector>

#include "tuning/lists.h"

namespace corpick::tuning {

struct Envelope {
  std::vector<int64_t> initial_row;  // each sentence's best row at the lowest step
  std::vector<double> steps;  // the breakpoints: steps at which a sentence's best row changes
  std::vector<int64_t> previous_row,
      next_row;  // the best rows before and after each of those steps
};

// Follows weights + step * direction for steps in [-max_step, max_step].
Envelope compute_upper_envelope(const NBestLists& lists, const double* weights,
                                const double* direction, double max_step);

}  // namespace corpick::tuning
