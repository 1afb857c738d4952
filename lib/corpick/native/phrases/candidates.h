// A fixed list of phrase pairs, and the slot layout of their counts.
#pragma once

#include <span>
#include <stdexcept>

#include "common/key_index.h"
#include "phrases/extraction.h"

namespace corpick {

// One side of the candidates: its distinct phrases and words. Word 0 is NULL.
struct PhraseIndex {
  KeyIndex phrases, words;
  std::vector<uint32_t> phrase_ids;  // indexed by candidate
  std::vector<uint32_t> word_ids;    // of all distinct phrases, concatenated
  std::vector<uint32_t> starts{0};   // indexed by phrase: offsets into word_ids

  explicit PhraseIndex(Strings column) {
    words.insert(0);
    TokenSequence phrase;
    for (size_t row = 0; row < column.size(); ++row) {
      phrase.assign(column[row]);
      if (phrase.size() < 1 || phrase.size() > kMaxPhraseLength) {
        throw std::invalid_argument("a phrase must have 1 to 7 words");
      }
      phrase_ids.push_back(phrases.insert(phrase.hash({0, phrase.size() - 1})));
      if (phrases.size() < starts.size()) continue;
      for (Hash word : phrase.hashes) word_ids.push_back(words.insert(word));
      starts.push_back(static_cast<uint32_t>(word_ids.size()));
    }
  }

  std::span<const uint32_t> get_words(size_t candidate) const {
    const uint32_t phrase = phrase_ids[candidate];
    return {word_ids.data() + starts[phrase], word_ids.data() + starts[phrase + 1]};
  }
};

constexpr uint32_t kNull = 0;

// The first slot of each kind of count. A count is identified by a slot and a subkey. The subkey is
// 0, except for alignments (a LinkMask) and word links (the target word).
struct SlotOffsets {
  uint32_t source_phrases, target_phrases, orientations, source_words, target_words, alignments,
      word_links, end;
};

struct Candidates {
  PhraseIndex source, target;
  KeyIndex pairs;
  SlotOffsets slots{};

  Candidates(Strings sources, Strings targets) : source(sources), target(targets), pairs(size()) {
    if (sources.size() != targets.size()) {
      throw std::invalid_argument("sources and targets differ in length");
    }
    for (size_t row = 0; row < size(); ++row) {
      if (pairs.insert(make_key(source.phrase_ids[row], target.phrase_ids[row])) != row) {
        throw std::invalid_argument("a phrase pair is listed twice");
      }
    }
    slots.target_phrases = slots.source_phrases + source.phrases.size();
    slots.orientations = slots.target_phrases + target.phrases.size();
    slots.source_words = slots.orientations + 2 * kOrientationCount * size();
    slots.target_words = slots.source_words + source.words.size();
    slots.alignments = slots.target_words + target.words.size();
    slots.word_links = slots.alignments + size();
    slots.end = slots.word_links + source.words.size();
  }

  size_t size() const { return source.phrase_ids.size(); }
  static uint64_t make_key(uint32_t source_id, uint32_t target_id) {
    return uint64_t{source_id} << 32 | target_id;
  }
};

// Amounts by slot and subkey, for the kinds of count that have a subkey.
template <typename Amount>
class SparseCounter {
 public:
  struct Entry {
    uint32_t slot;
    uint64_t subkey;
    Amount amount;
  };

  void add(uint32_t slot, uint64_t subkey, Amount amount) {
    const uint32_t id = index_.insert(extend_hash(mix_bits(slot + 1), subkey));
    if (id == entries_.size()) entries_.push_back({slot, subkey, 0});
    entries_[id].amount += amount;
  }
  Amount get_amount(uint32_t slot, uint64_t subkey) const {
    const uint32_t id = index_.find(extend_hash(mix_bits(slot + 1), subkey));
    return id == KeyIndex::kAbsent ? 0 : entries_[id].amount;
  }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  KeyIndex index_;
  std::vector<Entry> entries_;
};

}  // namespace corpick
