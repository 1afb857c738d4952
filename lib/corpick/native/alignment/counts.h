// Expected link counts for the words of a bitext: the base model's plus the bitext's own.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "alignment/bitext.h"
#include "alignment/model.h"

namespace corpick::alignment {

// Sums are in fixed point, so they are independent of the order in which threads add terms.
using FixedPoint = uint64_t;
constexpr float kFixedPointScale = 1 << 14;

// The counts of one language, by word.
struct WordCounts {
  WordCounts(const Corpus& corpus, const Vocabulary& vocabulary, const std::vector<bool>& is_new);
  void set_links(const std::vector<FixedPoint>& link_sums);

  std::vector<uint32_t> occurrences;
  std::vector<float> unigram;
  std::vector<float> base_links;
  std::vector<float> links;
  uint64_t token_count = 0;  // over all words, including those absent from this bitext
};

class Counts {
 public:
  Counts(const Bitext& bitext, const Model& base_model);

  // Adds a posterior from the E step. Several threads may call this at once.
  void add_posterior(Cell cell, float posterior) {
    const auto increment = static_cast<uint32_t>(posterior * kFixedPointScale);
    if (increment > 0) accumulators_[cell].fetch_add(increment, std::memory_order_relaxed);
  }

  // Replaces the bitext's part of the counts with the posteriors added since the last call.
  void run_m_step();

  // The counts of at least `min_count`. Valid only if the base model is empty.
  OwnedModel to_model(float min_count) const;

  std::vector<bool> is_new;  // by pair: true if the base model has not counted it
  WordCounts source;
  WordCounts target;
  std::vector<float> cells;

 private:
  const Bitext& bitext_;
  std::vector<CellCount> base_counts_;
  std::vector<std::atomic<FixedPoint>> accumulators_;
};

}  // namespace corpick::alignment
