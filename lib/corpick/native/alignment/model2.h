// The E step of diagonal-prior IBM Model 2 (Dyer et al. 2013) for one pair.
#pragma once

#include <vector>

#include "alignment/bitext.h"
#include "alignment/counts.h"
#include "alignment/diagonal.h"
#include "alignment/parameters.h"

namespace corpick::alignment {

// One direction: each `generated` word aligns to a `conditioning` word or to NULL.
class Model2 {
 public:
  Model2(const WordCounts& conditioning, const WordCounts& generated, const Parameters& parameters);

  // `counts` has a row for each conditioning word and a column for each generated word.
  void compute_posteriors(Sentence conditioning, Sentence generated, const float* counts);

  float get_posterior(size_t conditioning, size_t generated) const {
    return joint_[conditioning * column_count_ + generated] * scale_[generated];
  }

 private:
  const WordCounts& conditioning_;
  const WordCounts& generated_;
  Parameters parameters_;
  DiagonalPrior diagonal_;
  size_t column_count_ = 0;
  std::vector<float> joint_;
  float scale_[kMaxLength];
};

}  // namespace corpick::alignment
