// A non-owning view of n-best lists: a row of feature values for each hypothesis, grouped by
// sentence.
#pragma once

#include <cstddef>
#include <cstdint>

namespace corpick::tuning {

struct NBestLists {
  const int64_t* offsets;  // each sentence's first row, then the end; no list is empty
  size_t sentence_count;
  const float* values;
  size_t feature_count;

  int64_t begin(size_t sentence) const { return offsets[sentence]; }
  int64_t end(size_t sentence) const { return offsets[sentence + 1]; }
  const float* operator[](int64_t row) const { return values + row * feature_count; }

  double compute_score(int64_t row, const double* weights) const {
    // Four separate sums let the compiler use vector instructions without reordering additions.
    const float* value = (*this)[row];
    double sums[4] = {};
    size_t index = 0;
    for (; index + 4 <= feature_count; index += 4) {
      for (size_t lane = 0; lane < 4; ++lane) {
        sums[lane] += value[index + lane] * weights[index + lane];
      }
    }
    for (; index < feature_count; ++index) sums[0] += value[index] * weights[index];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  }
};

// Keeps the first of the rows with the highest value.
struct ArgMax {
  int64_t row = -1;
  double value = 0;

  void update(int64_t other_row, double other_value) {
    if (row < 0 || other_value > value) *this = {other_row, other_value};
  }
};

inline int64_t find_best_row(const NBestLists& lists, size_t sentence, const double* weights) {
  ArgMax best;
  for (int64_t row = lists.begin(sentence); row < lists.end(sentence); ++row) {
    best.update(row, lists.compute_score(row, weights));
  }
  return best.row;
}

}  // namespace corpick::tuning
