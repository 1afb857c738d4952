// The hope-and-fear updates of k-best batch MIRA (Cherry and Foster, 2012).
#pragma once

#include <span>
#include <vector>

#include "tuning/lists.h"

namespace corpick::tuning {

struct MiraSettings {
  std::span<const bool> is_tunable;  // for each feature, whether its weight may change
  double max_step;                   // the paper's C
};

// Updates the weights at each of the sentences in `sentence_order`, and returns them after each
// update.
std::vector<double> run_mira(const NBestLists& lists, const float* statistics,
                             std::span<const int64_t> sentence_order, std::vector<double> weights,
                             const MiraSettings& settings);

}  // namespace corpick::tuning
