// A running sum of counts, and the lexical weights that follow from it.
#pragma once

#include <cmath>
#include <span>
#include <stdexcept>
#include <utility>

#include "phrases/candidates.h"

namespace corpick {

class Totals {
 public:
  explicit Totals(const Candidates& candidates)
      : candidates_(candidates), slots_(candidates.slots), dense_(slots_.alignments) {}

  void add(uint32_t slot, uint64_t subkey, double amount) {
    if (slot >= slots_.end) {
      throw std::invalid_argument("the counts belong to a different Candidates object");
    }
    if (slot < dense_.size()) {
      dense_[slot] += amount;
    } else {
      sparse_.add(slot, subkey, amount);
    }
  }

  const std::vector<double>& dense_counts() const { return dense_; }

  // ln lex(f|e) and ln lex(e|f) of each candidate under its most frequent alignment; 0 if it has
  // none. Where an `other` sum has a word link too, that link's probabilities are those of both
  // together.
  std::vector<float> compute_lexical_weights(const Totals* other = nullptr) const {
    if (other && &other->candidates_ != &candidates_) {
      throw std::invalid_argument("the counts belong to a different Candidates object");
    }
    const std::vector<LinkMask> alignments = find_most_frequent_alignments();
    std::vector<float> weights(2 * alignments.size());
    for (size_t candidate = 0; candidate < alignments.size(); ++candidate) {
      if (alignments[candidate] != 0) {
        write_lexical_weights(candidate, alignments[candidate], other, &weights[2 * candidate]);
      }
    }
    return weights;
  }

 private:
  // A word's translation probabilities, summed over the words that it is linked to.
  struct ProbabilitySum {
    double sum = 0;
    int links = 0;
    void add(double probability) {
      sum += probability;
      ++links;
    }
  };

  // Ties go to the greater mask, so that the order of merging does not matter.
  std::vector<LinkMask> find_most_frequent_alignments() const {
    std::vector<LinkMask> best(candidates_.size());
    std::vector<double> max_counts(candidates_.size());
    for (const auto& entry : sparse_.entries()) {
      if (entry.slot >= slots_.word_links || entry.amount <= 0) continue;
      const size_t index = entry.slot - slots_.alignments;
      if (std::pair(entry.amount, entry.subkey) > std::pair(max_counts[index], best[index])) {
        max_counts[index] = entry.amount;
        best[index] = entry.subkey;
      }
    }
    return best;
  }

  // lex(e|f) = product over e of the mean of w(e|f) over its links, or w(e|NULL); and in reverse.
  void write_lexical_weights(size_t candidate, LinkMask links, const Totals* other,
                             float* weights) const {
    const std::span source = candidates_.source.get_words(candidate);
    const std::span target = candidates_.target.get_words(candidate);
    const int source_length = std::ssize(source), target_length = std::ssize(target);
    std::array<ProbabilitySum, kMaxPhraseLength> sources{}, targets{};
    for (int e = 0; e < target_length; ++e) {
      for (int f = 0; f < source_length; ++f) {
        if (!(links >> (kMaxPhraseLength * e + f) & 1)) continue;
        const WordTranslation translation = compute_word_translation(source[f], target[e], other);
        sources[f].add(translation.inverse);
        targets[e].add(translation.direct);
      }
    }
    double inverse = 1, direct = 1;
    for (int f = 0; f < source_length; ++f) {
      if (sources[f].links == 0) {
        sources[f].add(compute_word_translation(source[f], kNull, other).inverse);
      }
      inverse *= sources[f].sum / sources[f].links;
    }
    for (int e = 0; e < target_length; ++e) {
      if (targets[e].links == 0) {
        targets[e].add(compute_word_translation(kNull, target[e], other).direct);
      }
      direct *= targets[e].sum / targets[e].links;
    }
    weights[0] = static_cast<float>(std::log(inverse));
    weights[1] = static_cast<float>(std::log(direct));
  }

  // w(f|e) and w(e|f).
  struct WordTranslation {
    double inverse, direct;
  };

  WordTranslation compute_word_translation(uint32_t f, uint32_t e, const Totals* other) const {
    const double own_count = link_count(f, e), other_count = other ? other->link_count(f, e) : 0;
    if (other_count == 0) return {own_count / target_count(e), own_count / source_count(f)};
    return {(own_count + other_count) / (target_count(e) + other->target_count(e)),
            (own_count + other_count) / (source_count(f) + other->source_count(f))};
  }

  double link_count(uint32_t f, uint32_t e) const {
    return sparse_.get_amount(slots_.word_links + f, e);
  }
  double source_count(uint32_t f) const { return dense_[slots_.source_words + f]; }
  double target_count(uint32_t e) const { return dense_[slots_.target_words + e]; }

  const Candidates& candidates_;
  const SlotOffsets slots_;
  std::vector<double> dense_;
  SparseCounter<double> sparse_;
};

}  // namespace corpick
