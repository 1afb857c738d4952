// Link posteriors under a first-order hidden Markov model, by the forward-backward algorithm.
//
// A word's aligned position is either a short jump from the previous one, or is drawn from the
// diagonal prior as in Model 2. Only the short jumps depend on the state, so a pair takes time
// proportional to the product of its lengths; a full transition table would take cubic time.
#pragma once

#include <vector>

#include "alignment/bitext.h"
#include "alignment/counts.h"
#include "alignment/diagonal.h"
#include "alignment/parameters.h"

namespace corpick::alignment {

// One direction: each `generated` word aligns to a `conditioning` word or to NULL. The state is the
// last aligned position, which starts at -1 and ends just after the last word.
class Hmm {
 public:
  Hmm(const WordCounts& conditioning, const WordCounts& generated, const Parameters& parameters);

  // `counts` has a row for each conditioning word and a column for each generated word.
  void compute_posteriors(Sentence conditioning, Sentence generated, const float* counts);

  float get_posterior(size_t conditioning, size_t generated) const {
    return columns_[generated].link_probability[conditioning];
  }

 private:
  // The values for one generated word. The arrays are indexed by conditioning position.
  struct TrellisColumn {
    float emission[kMaxLength];          // t(f|e)
    float diagonal[kMaxLength];          // the diagonal transition probability, from any state
    float link_probability[kMaxLength];  // the forward probability, and later the posterior
    float null_probability;              // t(f|NULL), times the odds of NULL
    float scale;                         // makes the forward probabilities of the states sum to 1
  };

  void fill_trellis(Sentence conditioning, Sentence generated, const float* counts);
  float run_forward(int state_count, int word_count);
  void run_backward(int state_count, int word_count, float last_scale);

  const WordCounts& conditioning_;
  const WordCounts& generated_;
  Parameters parameters_;
  DiagonalPrior diagonal_;
  std::vector<TrellisColumn> columns_;
};

}  // namespace corpick::alignment
