// Counts a text's n-grams one order at a time, with no hash table and no materialised n-grams.
//
// The positions of the text are kept sorted by the n-gram that starts there. An (n+1)-gram is the
// pair of n-grams at a position and at the next, so sorting each n-gram's positions by the row at
// the next position gives the order above, already in the model's layout.
#pragma once

#include "ngrams/model.h"

namespace corpick::ngrams {

struct CountedOrder : Order {
  std::vector<uint32_t> count;
};

// Orders with their contexts, suffixes and counts. Their words follow from the suffixes, and are
// left out to save memory.
std::vector<CountedOrder> count_ngrams(std::vector<Word> text, size_t vocabulary_size,
                                       size_t order_count, size_t thread_count);

}  // namespace corpick::ngrams
