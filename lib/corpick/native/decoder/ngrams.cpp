#include "decoder/ngrams.h"

namespace corpick::decoder {
namespace {

// A depth-first traversal, which visits the rows of each order in their stored sequence.
struct TrieTraversal {
  const std::vector<OrderView>& orders;
  const std::vector<SentenceSet>& sentences_by_word;
  NgramFlags& reachable;
  std::vector<size_t> cursors;
  std::vector<uint8_t> is_producible;  // Rejects most words without loading their sets.

  void visit_children(size_t level, size_t context, const SentenceSet& sentences) {
    if (level == orders.size()) return;
    const OrderView& order = orders[level];
    size_t row = cursors[level];
    while (row < order.size && order.context[row] < context) ++row;
    for (; row < order.size && order.context[row] == context; ++row) {
      if (!is_producible[order.word[row]]) continue;
      const SentenceSet shared = sentences & sentences_by_word[order.word[row]];
      if (shared.none()) continue;
      reachable[level][row] = 1;
      visit_children(level + 1, row, shared);
    }
    cursors[level] = row;
  }
};

}  // namespace

NgramFlags find_reachable_ngrams(const std::vector<OrderView>& orders,
                                 const std::vector<SentenceSet>& sentences_by_word) {
  NgramFlags reachable;
  for (const OrderView& order : orders) reachable.emplace_back(order.size);
  TrieTraversal traversal{
      orders, sentences_by_word, reachable, std::vector<size_t>(orders.size()), {}};
  for (const SentenceSet& sentences : sentences_by_word) {
    traversal.is_producible.push_back(sentences.any());
  }
  traversal.visit_children(0, 0, SentenceSet().set());
  return reachable;
}

}  // namespace corpick::decoder
