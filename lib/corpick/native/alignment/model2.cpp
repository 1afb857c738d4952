#include "alignment/model2.h"

namespace corpick::alignment {

Model2::Model2(const WordCounts& conditioning, const WordCounts& generated,
               const Parameters& parameters)
    : conditioning_(conditioning),
      generated_(generated),
      parameters_(parameters),
      diagonal_(parameters.tension),
      joint_(kMaxLength * kMaxLength) {}

// t(f|e) = (c(e,f) + smoothing * u(f)) / (c(e) + smoothing) and t(f|NULL) = u(f), the unigram
// probability. A column is left multiplied by the sum of its diagonal weights, which cancels.
void Model2::compute_posteriors(Sentence conditioning, Sentence generated, const float* counts) {
  const size_t row_count = conditioning.size(), column_count = column_count_ = generated.size();
  float prior_count[kMaxLength], weights[kMaxLength], weight_sums[kMaxLength], sums[kMaxLength];
  for (size_t j = 0; j < column_count; ++j) {
    prior_count[j] = parameters_.smoothing * generated_.unigram[generated[j]];
    weight_sums[j] = sums[j] = 0;
  }
  for (size_t i = 0; i < row_count; ++i) {
    const float normaliser = 1 / (conditioning_.links[conditioning[i]] + parameters_.smoothing);
    const float* __restrict count = counts + i * column_count;
    float* __restrict joint = joint_.data() + i * column_count;
    diagonal_.fill_weights(i, row_count, column_count, weights);
    for (size_t j = 0; j < column_count; ++j) {
      joint[j] = weights[j] * (count[j] + prior_count[j]) * normaliser;
      sums[j] += joint[j];
      weight_sums[j] += weights[j];
    }
  }
  const float null_odds = parameters_.null_odds();
  for (size_t j = 0; j < column_count; ++j) {
    const float null_probability = null_odds * weight_sums[j] * generated_.unigram[generated[j]];
    scale_[j] = 1 / (sums[j] + null_probability);
  }
}

}  // namespace corpick::alignment
