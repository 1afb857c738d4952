// Back-off language models as sorted arrays.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "common/ngrams.h"
#include "common/strings.h"

namespace corpick::ngrams {

using Word = uint32_t;
using Row = uint32_t;

constexpr Row kAbsent = UINT32_MAX;

// An order being built. The highest has no back-offs.
struct Order {
  std::vector<Row> context;
  std::vector<Word> word;
  std::vector<float> probability;  // Linear until take_logarithms.
  std::vector<float> backoff;
  std::vector<Row> suffix;  // The row, in the order below, of the n-gram without its first word.

  size_t size() const { return context.size(); }
  void take_logarithms();

  // Calls visit(context, first row, end row) for each run of n-grams that share a context.
  template <typename Visitor>
  void for_each_context(Visitor&& visit) const {
    for (size_t first = 0, end = 0; first < size(); first = end) {
      while (end < size() && context[end] == context[first]) ++end;
      visit(context[first], first, end);
    }
  }
};

struct Model {
  Strings vocabulary;
  std::vector<OrderView> orders;
};

// The row from `first` up to `end` that contains `word`, or kAbsent. Those rows are sorted by word.
inline Row find_word(const Word* words, size_t first, size_t end, Word word) {
  if (first == end) return kAbsent;
  for (size_t count = end - first; count > 1; count -= count / 2) {
    first += words[first + count / 2] <= word ? count / 2 : 0;
  }
  return words[first] == word ? static_cast<Row>(first) : kAbsent;
}

// Frees a vector's memory, which clear() keeps.
template <typename T>
void release_memory(std::vector<T>& values) {
  std::vector<T>().swap(values);
}

}  // namespace corpick::ngrams
