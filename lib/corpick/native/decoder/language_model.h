// A back-off model as an automaton. Each state has a small hash table of its own, so that the many
// words tried after one history are looked up in the same few cache lines.
#pragma once

#include <cstdint>
#include <vector>

#include "decoder/ngrams.h"

namespace corpick::decoder {

// The longest suffix of a history that can affect the probability of a later word.
using State = uint32_t;
constexpr State kNoHistory = 0;

struct WordScore {
  float log_probability;  // Natural logarithm.
  State state;
};

class LanguageModel {
 public:
  // Stores only the `reachable` n-grams. The set of states does not depend on them, so a sentence's
  // search is independent of the other sentences in its batch.
  LanguageModel(const std::vector<OrderView>& orders, const NgramFlags& reachable);

  State begin() const { return score_word(kNoHistory, kBegin).state; }

  WordScore score_word(State state, Word word) const {
    float backoff = 0;
    for (; state != kNoHistory; state = slots_[state].state) {
      const Slot& arc = slots_[find_slot(state, word)];
      if (arc.key == word) return {backoff + arc.log_value, arc.state};
      backoff += slots_[state].log_value;
    }
    const Slot& arc = slots_[1 + word];
    return {backoff + arc.log_value, arc.state};
  }

  void prefetch(State state) const { __builtin_prefetch(&slots_[state]); }

  // Prefetches the slots that score_word() will read.
  void prefetch(State state, Word word) const {
    for (; state != kNoHistory; state = slots_[state].state) {
      __builtin_prefetch(&slots_[state + 1 + hash_to_slot(slots_[state].key, word)]);
    }
  }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;

  // A state is the position of a header (table size, back-off, shorter state). Its table of arcs
  // (word, probability, next state) follows. The table of kNoHistory is indexed by word.
  struct Slot {
    uint32_t key = kEmpty;
    float log_value = 0;
    State state = kNoHistory;
  };

  static size_t hash_to_slot(uint64_t table_size, Word word) {
    return (word * 0x9e3779b1u) * table_size >> 32;
  }

  // The slot that contains `word`, or else the empty slot where it would be inserted.
  size_t find_slot(State state, Word word) const {
    const uint64_t size = slots_[state].key;
    const Slot* table = &slots_[state + 1];
    size_t index = hash_to_slot(size, word);
    while (table[index].key != word && table[index].key != kEmpty)
      index = index + 1 == size ? 0 : index + 1;
    return state + 1 + index;
  }

  State add_state(size_t table_size, float backoff, State backoff_state);
  std::vector<State> add_order(const std::vector<OrderView>& orders, const NgramFlags& reachable,
                               size_t level, const std::vector<State>& context_states);

  std::vector<Slot> slots_;
};

}  // namespace corpick::decoder
