// Non-owning views of a back-off language model's arrays.
#pragma once

#include <cstdint>
#include <vector>

#include "common/require.h"

namespace corpick {

constexpr uint32_t kUnknown = 0, kBegin = 1, kEnd = 2, kFirstOrdinaryWord = 3;

struct OrderView {
  const uint32_t* context = nullptr;
  const uint32_t* word = nullptr;
  const float* log_probability = nullptr;
  const float* log_backoff = nullptr;
  size_t size = 0;
};

// Each of `orders` is a tuple of the four arrays.
template <typename Orders>
std::vector<OrderView> view_orders(const Orders& orders) {
  std::vector<OrderView> views;
  for (const auto& [context, word, probability, backoff] : orders) {
    const size_t size = context.size();
    require(word.size() == size && probability.size() == size && backoff.size() == size,
            "the arrays of an n-gram order must be equally long");
    views.push_back({context.data(), word.data(), probability.data(), backoff.data(), size});
  }
  return views;
}

// Throws unless the orders form a sorted trie over the vocabulary.
inline void validate_ngrams(const std::vector<OrderView>& orders, size_t vocabulary_size) {
  require(vocabulary_size >= kFirstOrdinaryWord, "the vocabulary must contain <unk>, <s> and </s>");
  require(!orders.empty() && orders[0].size == vocabulary_size,
          "the unigram count must equal the vocabulary size");
  size_t context_count = 1;
  for (const OrderView& order : orders) {
    uint64_t min_key = 0;
    for (size_t row = 0; row < order.size; ++row) {
      const uint64_t key = uint64_t{order.context[row]} << 32 | order.word[row];
      require(order.context[row] < context_count && order.word[row] < vocabulary_size,
              "an n-gram's context or word is out of range");
      require(key >= min_key, "n-grams must be distinct and sorted by context and word");
      min_key = key + 1;
    }
    context_count = order.size;
  }
}

}  // namespace corpick
