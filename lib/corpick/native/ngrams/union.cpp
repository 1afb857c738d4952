#include "ngrams/union.h"

#include <stdexcept>
#include <utility>

#include "ngrams/child_index.h"

namespace corpick::ngrams {
namespace {

constexpr uint64_t kExhausted = UINT64_MAX;

// Reads one order of a component, as (context, word) keys in the union's numbering. Renumbering
// keeps words and contexts in order, so the keys ascend.
class Cursor {
 public:
  Cursor(const Component& component, size_t level, std::vector<Row> contexts)
      : component_(&component), order_(component.order(level)), contexts_(std::move(contexts)) {
    rows_.reserve(order_.size);
    load_key();
  }

  uint64_t key() const { return key_; }

  // Records the union's row for the current n-gram, and advances to the next.
  void advance(Row row) {
    rows_.push_back(row);
    load_key();
  }

  std::vector<Row> take_rows() { return std::move(rows_); }

 private:
  void load_key() {
    const size_t index = rows_.size();
    if (index == order_.size) {
      key_ = kExhausted;
      return;
    }
    key_ = uint64_t{contexts_[order_.context[index]]} << 32 |
           component_->to_mixture_word(order_.word[index]);
  }

  const Component* component_;
  OrderView order_;
  std::vector<Row> contexts_, rows_;
  uint64_t key_;
};

// `rows` has each component's rows in the union: of the order below on entry, of this one on exit.
Order merge_order(const std::vector<Component>& components, size_t level,
                  std::vector<std::vector<Row>>& rows) {
  std::vector<Cursor> cursors;
  size_t max_size = 0;
  for (size_t index = 0; index < components.size(); ++index) {
    cursors.emplace_back(components[index], level, std::move(rows[index]));
    max_size += components[index].order(level).size;
  }
  Order order;
  order.context.reserve(max_size);
  order.word.reserve(max_size);
  while (true) {
    uint64_t min_key = kExhausted;
    for (const Cursor& cursor : cursors) min_key = std::min(min_key, cursor.key());
    if (min_key == kExhausted) break;
    for (Cursor& cursor : cursors) {
      if (cursor.key() == min_key) cursor.advance(order.size());
    }
    order.context.push_back(min_key >> 32);
    order.word.push_back(static_cast<Word>(min_key));
  }
  for (size_t index = 0; index < cursors.size(); ++index) rows[index] = cursors[index].take_rows();
  return order;
}

void link_suffixes(Order& order, const Order& lower, size_t lower_context_count,
                   size_t thread_count) {
  const ChildIndex children(lower.context.data(), lower.word.data(), lower.size(),
                            lower_context_count);
  for_each_block(order.size(), kRowsPerBlock, thread_count, [&](size_t first, size_t end, size_t) {
    for (size_t row = first; row < end; ++row) {
      order.suffix[row] = children.find(lower.suffix[order.context[row]], order.word[row]);
      if (order.suffix[row] == kAbsent) {
        throw std::invalid_argument("an n-gram's suffix is missing from the lower order");
      }
    }
  });
}

}  // namespace

std::vector<Order> build_union(const std::vector<Component>& components, size_t level_count,
                               size_t thread_count) {
  std::vector<Order> orders;
  std::vector<std::vector<Row>> rows(components.size(), {0});
  for (size_t level = 0; level < level_count; ++level) {
    orders.push_back(merge_order(components, level, rows));
  }
  release_memory(rows);
  for (size_t level = 0; level < level_count; ++level) {
    orders[level].suffix.resize(orders[level].size());
    if (level == 0) continue;
    link_suffixes(orders[level], orders[level - 1], level > 1 ? orders[level - 2].size() : 1,
                  thread_count);
  }
  return orders;
}

}  // namespace corpick::ngrams
