#include "alignment/hmm.h"

#include <algorithm>
#include <numeric>

namespace corpick::alignment {
namespace {

// The mixture weight of short jumps among transitions, and the probability of each jump width.
constexpr float kJumpWeight = 0.7f;
constexpr int kMinJump = -2, kMaxJump = 3;
constexpr float kJumpProbabilities[] = {0.03f, 0.07f, 0.12f, 0.6f, 0.14f, 0.04f};

// Lower than Model 2's tension, since here the prior models only the long transitions.
constexpr float kHmmTension = 4;

// A value for each state, zero-padded on both sides by the maximum jump width.
class StateVector {
 public:
  explicit StateVector(int count) { std::fill_n(values_, count + 2 * kPadding, 0.0f); }
  float& operator[](int position) { return values_[position + kPadding]; }

  // The sum over short jumps of their probability times the value at their origin, or at their
  // destination.
  float sum_incoming(int position) const { return sum_over_jumps(position, -1); }
  float sum_outgoing(int position) const { return sum_over_jumps(position, 1); }

 private:
  static constexpr int kPadding = kMaxJump + 1;

  float sum_over_jumps(int position, int sign) const {
    float sum = 0;
    for (int jump = kMinJump; jump <= kMaxJump; ++jump) {
      sum += kJumpWeight * kJumpProbabilities[jump - kMinJump] *
             values_[position + sign * jump + kPadding];
    }
    return sum;
  }

  float values_[kMaxLength + 2 * kPadding];
};

// The transition probability from a state to the sentence's end.
float compute_end_probability(int position, int state_count) {
  const int jump = state_count - position;
  return (1 - kJumpWeight) / state_count +
         (jump <= kMaxJump ? kJumpWeight * kJumpProbabilities[jump - kMinJump] : 0);
}

}  // namespace

Hmm::Hmm(const WordCounts& conditioning, const WordCounts& generated, const Parameters& parameters)
    : conditioning_(conditioning),
      generated_(generated),
      parameters_(parameters),
      diagonal_(kHmmTension),
      columns_(kMaxLength) {}

void Hmm::compute_posteriors(Sentence conditioning, Sentence generated, const float* counts) {
  const int state_count = static_cast<int>(conditioning.size()),
            word_count = static_cast<int>(generated.size());
  fill_trellis(conditioning, generated, counts);
  run_backward(state_count, word_count, run_forward(state_count, word_count));
}

// The translation probabilities are those of Model2::compute_posteriors.
void Hmm::fill_trellis(Sentence conditioning, Sentence generated, const float* counts) {
  const size_t row_count = conditioning.size(), column_count = generated.size();
  float normalisers[kMaxLength];
  for (size_t i = 0; i < row_count; ++i) {
    normalisers[i] = 1 / (conditioning_.links[conditioning[i]] + parameters_.smoothing);
  }
  for (size_t j = 0; j < column_count; ++j) {
    TrellisColumn& column = columns_[j];
    const float unigram = generated_.unigram[generated[j]],
                prior_count = parameters_.smoothing * unigram;
    column.null_probability = parameters_.null_odds() * unigram;
    diagonal_.fill_weights(j, column_count, row_count, column.diagonal);
    const float scale =
        (1 - kJumpWeight) / std::accumulate(column.diagonal, column.diagonal + row_count, 0.0f);
    for (size_t i = 0; i < row_count; ++i) {
      column.diagonal[i] *= scale;
      column.emission[i] = (counts[i * column_count + j] + prior_count) * normalisers[i];
    }
  }
}

// Returns the scaling factor of the last transition, which is to the sentence's end.
float Hmm::run_forward(int state_count, int word_count) {
  StateVector alpha(state_count);
  alpha[-1] = 1;
  for (int j = 0; j < word_count; ++j) {
    TrellisColumn& column = columns_[j];
    for (int i = 0; i < state_count; ++i) {
      column.link_probability[i] =
          column.emission[i] * (column.diagonal[i] + alpha.sum_incoming(i));
    }
    column.scale =
        1 / std::accumulate(column.link_probability, column.link_probability + state_count,
                            column.null_probability);
    alpha[-1] *= column.null_probability * column.scale;
    for (int i = 0; i < state_count; ++i) {
      column.link_probability[i] *= column.scale;
      alpha[i] = column.link_probability[i] + alpha[i] * column.null_probability * column.scale;
    }
  }
  float total = 0;
  for (int i = -1; i < state_count; ++i) {
    total += alpha[i] * compute_end_probability(i, state_count);
  }
  return 1 / total;
}

void Hmm::run_backward(int state_count, int word_count, float last_scale) {
  StateVector beta(state_count), emitted(state_count);
  for (int i = 0; i < state_count; ++i) {
    beta[i] = compute_end_probability(i, state_count) * last_scale;
  }
  for (int j = word_count - 1; j >= 0; --j) {
    TrellisColumn& column = columns_[j];
    for (int i = 0; i < state_count; ++i) {
      column.link_probability[i] *= beta[i];
      emitted[i] = column.emission[i] * beta[i];
    }
    const float diagonal_sum =
        std::inner_product(column.diagonal, column.diagonal + state_count, &emitted[0], 0.0f);
    for (int i = 0; i < state_count; ++i) {
      beta[i] = (beta[i] * column.null_probability + diagonal_sum + emitted.sum_outgoing(i)) *
                column.scale;
    }
  }
}

}  // namespace corpick::alignment
