// The diagonal prior of fast_align: exp(-tension * |x - y|), where x and y are the centres of two
// words as fractions of their sentences' lengths.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "alignment/bitext.h"

namespace corpick::alignment {

class DiagonalPrior {
 public:
  // exp(tension * x) and exp(-tension * x) for each position of a sentence.
  struct Exponentials {
    std::vector<float> positive;
    std::vector<float> negative;
  };

  explicit DiagonalPrior(float tension) : tables_(kMaxLength + 1) {
    for (size_t length = 1; length <= kMaxLength; ++length) {
      for (size_t position = 0; position < length; ++position) {
        const double exponent = tension * (position + 0.5) / length;
        tables_[length].positive.push_back(static_cast<float>(std::exp(exponent)));
        tables_[length].negative.push_back(static_cast<float>(std::exp(-exponent)));
      }
    }
  }

  // Writes the weights of one position of a sentence against every position of another.
  void fill_weights(size_t position, size_t length, size_t other_length,
                    float* __restrict weights) const {
    const float positive = tables_[length].positive[position],
                negative = tables_[length].negative[position];
    const Exponentials& other = tables_[other_length];
    for (size_t index = 0; index < other_length; ++index) {
      weights[index] = std::min(positive * other.negative[index], negative * other.positive[index]);
    }
  }

 private:
  std::vector<Exponentials> tables_;
};

}  // namespace corpick::alignment
