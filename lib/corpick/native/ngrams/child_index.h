// Finds the n-grams of an order by context and word.
#pragma once

#include <numeric>

#include "common/parallel.h"
#include "ngrams/model.h"

namespace corpick::ngrams {

// The block size of the parallel loops over an order's rows.
constexpr size_t kRowsPerBlock = 1 << 12;

class ChildIndex {
 public:
  ChildIndex(const Row* contexts, const Word* words, size_t row_count, size_t context_count)
      : words_(words), starts_(context_count + 1) {
    for (size_t row = 0; row < row_count; ++row) ++starts_[contexts[row] + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  Row find(Row context, Word word) const {
    if (context == kAbsent) return kAbsent;
    return find_word(words_, starts_[context], starts_[context + 1], word);
  }

 private:
  const Word* words_;
  std::vector<Row> starts_;
};

}  // namespace corpick::ngrams
