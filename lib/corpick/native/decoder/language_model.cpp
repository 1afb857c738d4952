#include "decoder/language_model.h"

#include <sys/mman.h>

#include <memory>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "decoder/features.h"

namespace corpick::decoder {
namespace {

float to_natural_log(float log10) { return clamp_log(log10 * std::numbers::ln10_v<float>); }

// With small pages, random look-ups are dominated by TLB misses.
void request_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t byte_count) {
#ifdef MADV_HUGEPAGE
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, byte_count)) {
    madvise(start, byte_count, MADV_HUGEPAGE);
  }
#endif
}

// Counts the n-grams that extend each row of the lower order. Contexts must be queried in ascending
// order.
class ChildCounter {
 public:
  struct Count {
    size_t total = 0, reachable = 0;
  };

  ChildCounter(const OrderView& order, const std::vector<uint8_t>& reachable)
      : order_(order), reachable_(reachable) {}

  Count count_children(size_t context) {
    Count count;
    while (row_ < order_.size && order_.context[row_] < context) ++row_;
    for (; row_ < order_.size && order_.context[row_] == context; ++row_) {
      ++count.total;
      count.reachable += reachable_[row_];
    }
    return count;
  }

 private:
  const OrderView& order_;
  const std::vector<uint8_t>& reachable_;
  size_t row_ = 0;
};

}  // namespace

LanguageModel::LanguageModel(const std::vector<OrderView>& orders, const NgramFlags& reachable) {
  size_t max_slot_count = 1 + orders[0].size;
  for (const auto& flags : reachable) {
    max_slot_count += 4 * std::accumulate(flags.begin(), flags.end(), size_t{0});
  }
  if (max_slot_count >= kEmpty) {
    throw std::length_error("the language model has too many n-grams for 32-bit state ids");
  }
  slots_.reserve(max_slot_count);
  request_huge_pages(slots_.data(), max_slot_count * sizeof(Slot));
  std::vector<State> states{add_state(orders[0].size, 0, kNoHistory)};
  for (size_t level = 0; level < orders.size(); ++level) {
    states = add_order(orders, reachable, level, states);
  }
}

State LanguageModel::add_state(size_t table_size, float backoff, State backoff_state) {
  const auto state = static_cast<State>(slots_.size());
  slots_.push_back({static_cast<uint32_t>(table_size), backoff, backoff_state});
  slots_.resize(slots_.size() + table_size);
  return state;
}

// Adds an arc for each reachable n-gram of one order, and returns the states that they lead to.
std::vector<State> LanguageModel::add_order(const std::vector<OrderView>& orders,
                                            const NgramFlags& reachable, size_t level,
                                            const std::vector<State>& context_states) {
  const OrderView& order = orders[level];
  const bool is_highest = level + 1 == orders.size();
  const size_t next_level = is_highest ? level : level + 1;
  ChildCounter children(orders[next_level], reachable[next_level]);
  std::vector<State> states(is_highest ? 0 : order.size);
  for (size_t row = 0; row < order.size; ++row) {
    if (!reachable[level][row]) continue;
    const State context = context_states[order.context[row]];
    const Word word = order.word[row];
    State next = level == 0 ? kNoHistory : score_word(slots_[context].state, word).state;
    if (!is_highest) {
      const ChildCounter::Count count = children.count_children(row);
      const float backoff = to_natural_log(order.log_backoff[row]);
      if (count.total > 0 || backoff != 0) next = add_state(2 * count.reachable + 1, backoff, next);
      states[row] = next;
    }
    const size_t slot_index = level == 0 ? 1 + word : find_slot(context, word);
    slots_[slot_index] = {word, to_natural_log(order.log_probability[row]), next};
  }
  return states;
}

}  // namespace corpick::decoder
