// The second pass over a corpus: every count that the candidates' scores depend on.
#pragma once

#include "phrases/candidates.h"
#include "phrases/collection.h"

namespace corpick {

struct SparseCounts {
  std::vector<uint32_t> slot;
  std::vector<uint64_t> subkey;
  std::vector<int64_t> count;
};

class PhraseCounter {
 public:
  explicit PhraseCounter(const Candidates& candidates)
      : candidates_(candidates), slots_(candidates.slots), dense_(slots_.alignments) {}

  void add(const AlignedCorpus& corpus) {
    for (size_t row = 0; row < corpus.source.size(); ++row) {
      pair_.assign(corpus, row);
      count_phrases();
      count_words();
    }
  }

  SparseCounts counts() const {
    SparseCounts counts;
    auto append_count = [&](uint32_t slot, uint64_t subkey, int64_t count) {
      counts.slot.push_back(slot);
      counts.subkey.push_back(subkey);
      counts.count.push_back(count);
    };
    for (uint32_t slot = 0; slot < dense_.size(); ++slot) {
      if (dense_[slot] != 0) append_count(slot, 0, dense_[slot]);
    }
    for (const auto& entry : sparse_.entries()) {
      append_count(entry.slot, entry.subkey, entry.amount);
    }
    return counts;
  }

 private:
  // c(f) and c(e) count every pair that contains the phrase, candidate or not.
  void count_phrases() {
    source_ids_.assign(pair_.source, candidates_.source.phrases);
    pair_.for_each_target_phrase([&](Span e, Hash target_hash, Span minimal_span) {
      const uint32_t target = candidates_.target.phrases.find(target_hash);
      pair_.for_each_source_phrase(minimal_span, [&](Span f) {
        const uint32_t source = source_ids_[f];
        if (source != KeyIndex::kAbsent) ++dense_[slots_.source_phrases + source];
        if (target != KeyIndex::kAbsent) ++dense_[slots_.target_phrases + target];
        if (source != KeyIndex::kAbsent && target != KeyIndex::kAbsent) {
          count_pair(candidates_.pairs.find(Candidates::make_key(source, target)), f, e);
        }
      });
    });
  }

  void count_pair(uint32_t candidate, Span f, Span e) {
    if (candidate == KeyIndex::kAbsent) return;
    int64_t* orientations = &dense_[slots_.orientations + 2 * kOrientationCount * candidate];
    ++orientations[pair_.get_previous_orientation(f, e)];
    ++orientations[kOrientationCount + pair_.get_next_orientation(f, e)];
    sparse_.add(slots_.alignments + candidate, pair_.get_link_mask(f, e), 1);
  }

  // Each link counts once, and an unlinked word counts as linked to NULL.
  void count_words() {
    auto source = [&](int f) { return candidates_.source.words.find(pair_.source.hashes[f]); };
    auto target = [&](int e) { return candidates_.target.words.find(pair_.target.hashes[e]); };
    pair_.for_each_link([&](int f, int e) { count_link(source(f), target(e)); });
    for (int f = 0; f < pair_.source.size(); ++f) {
      if (!pair_.is_source_aligned(f)) count_link(source(f), kNull);
    }
    for (int e = 0; e < pair_.target.size(); ++e) {
      if (!pair_.is_target_aligned(e)) count_link(kNull, target(e));
    }
  }

  void count_link(uint32_t source, uint32_t target) {
    if (source != KeyIndex::kAbsent) ++dense_[slots_.source_words + source];
    if (target != KeyIndex::kAbsent) ++dense_[slots_.target_words + target];
    if (source != KeyIndex::kAbsent && target != KeyIndex::kAbsent) {
      sparse_.add(slots_.word_links + source, target, 1);
    }
  }

  const Candidates& candidates_;
  const SlotOffsets slots_;
  std::vector<int64_t> dense_;
  SparseCounter<int64_t> sparse_;
  AlignedPair pair_;
  SpanIds source_ids_;
};

}  // namespace corpick
