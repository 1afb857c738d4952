// The probability of each link of a pair, under a model that is applied in both directions.
#pragma once

#include <vector>

#include "alignment/bitext.h"
#include "alignment/counts.h"
#include "alignment/parameters.h"

namespace corpick::alignment {

// One thread's scratch buffers. `Direction` is Model2 or Hmm.
template <typename Direction>
class Posteriors {
 public:
  Posteriors(const Bitext& bitext, const Counts& counts, const Parameters& parameters)
      : bitext_(bitext),
        counts_(counts),
        same_stem_(parameters.same_stem),
        forward_(counts.source, counts.target, parameters),
        backward_(counts.target, counts.source, parameters),
        source_major_counts_(kMaxLength * kMaxLength),
        target_major_counts_(kMaxLength * kMaxLength) {}

  void compute_posteriors(size_t row) {
    const Sentence source = bitext_.source[row], target = bitext_.target[row];
    const Cell* grid = bitext_.get_grid(row);
    // A loop of loads alone lets cache misses overlap.
    for (size_t index = 0; index < source.size() * target.size(); ++index) {
      source_major_counts_[index] = counts_.cells[grid[index]];
    }
    for (size_t j = 0; j < target.size(); ++j) {
      const Hash stem = bitext_.target.hashes[target[j]];
      for (size_t i = 0; i < source.size(); ++i) {
        float& count = source_major_counts_[i * target.size() + j];
        if (bitext_.source.hashes[source[i]] == stem) count += same_stem_;
        target_major_counts_[j * source.size() + i] = count;
      }
    }
    forward_.compute_posteriors(source, target, source_major_counts_.data());
    backward_.compute_posteriors(target, source, target_major_counts_.data());
  }

  // The mean of the two directions' posteriors for a link between these positions.
  float get_mean_posterior(size_t source, size_t target) const {
    return (forward_.get_posterior(source, target) + backward_.get_posterior(target, source)) / 2;
  }

 private:
  const Bitext& bitext_;
  const Counts& counts_;
  float same_stem_;
  Direction forward_;   // the target, given the source
  Direction backward_;  // the source, given the target
  std::vector<float> source_major_counts_;
  std::vector<float> target_major_counts_;
};

}  // namespace corpick::alignment
