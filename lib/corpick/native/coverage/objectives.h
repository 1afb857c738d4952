// The objective functions for select_greedily: each line's marginal gain.
#pragma once

#include <cmath>
#include <span>

#include "coverage/target_ngrams.h"

namespace corpick {

struct NoCost {
  int get_group(int64_t) const { return 0; }
  double compute_cost(int) const { return 0; }
};

// Infrequent n-gram recovery. gain = the line's factor * the sum, over its distinct n-grams, of
// weight * max(0, deficit), where the deficit is the number of occurrences still required.
struct InfrequentNgramRecovery : NoCost {
  const Occurrences& occurrences;
  std::vector<double> deficits;
  std::span<const double> weights, line_factors;

  double compute_gain(int64_t line) const {
    double sum = 0;
    occurrences.for_each_distinct(
        line, [&](uint32_t id, int) { sum += weights[id] * std::max(0.0, deficits[id]); });
    return sum * line_factors[line];
  }
  void select_line(int64_t line) {
    occurrences.for_each_distinct(line, [&](uint32_t id, int count) { deficits[id] -= count; });
  }
};

// Feature decay. gain = the sum of the values of the line's n-grams, divided by its word count. An
// n-gram's value halves with each selected occurrence.
struct FeatureDecay : NoCost {
  const Occurrences& occurrences;
  std::vector<double> values;
  std::span<const int32_t> word_counts;

  double compute_gain(int64_t line) const {
    double sum = 0;
    occurrences.for_each_distinct(line, [&](uint32_t id, int count) { sum += count * values[id]; });
    return sum / std::max(1, word_counts[line]);
  }
  void select_line(int64_t line) {
    occurrences.for_each_distinct(line, [&](uint32_t id, int count) {
      values[id] = std::ldexp(values[id], -count);
      if (values[id] < kMinValue) values[id] = 0;
    });
  }

  static constexpr double kMinValue = 1e-300;  // Sums of subnormal numbers are slow.
};

// Cynical selection. gain - cost = the decrease in the in-domain text's cross-entropy, under a
// unigram model of the selected lines.
class CynicalSelection {
 public:
  CynicalSelection(const Occurrences& occurrences, std::span<const double> probabilities,
                   std::span<const int32_t> word_counts)
      : occurrences_(occurrences),
        probabilities_(probabilities),
        word_counts_(word_counts),
        selected_counts_(probabilities.size()),
        single_gains_(probabilities.size()) {
    for (uint32_t id = 0; id < probabilities.size(); ++id) single_gains_[id] = compute_term(id, 1);
  }

  double compute_gain(int64_t line) const {
    double sum = 0;
    occurrences_.for_each_distinct(line, [&](uint32_t id, int count) {
      sum += count == 1 ? single_gains_[id] : compute_term(id, count);
    });
    return sum;
  }
  int get_group(int64_t line) const { return word_counts_[line]; }
  double compute_cost(int length) const {
    return std::log(selected_word_count_ ? (selected_word_count_ + length) / selected_word_count_
                                         : (length + 2 * kSmoothing) / kSmoothing);
  }
  void select_line(int64_t line) {
    selected_word_count_ += word_counts_[line];
    occurrences_.for_each_distinct(line, [&](uint32_t id, int count) {
      selected_counts_[id] += count;
      single_gains_[id] = compute_term(id, 1);
    });
  }

 private:
  static constexpr double kSmoothing = 0.01;

  double compute_term(uint32_t id, int count) const {
    return probabilities_[id] *
           std::log((selected_counts_[id] + count) / (selected_counts_[id] + kSmoothing));
  }

  const Occurrences& occurrences_;
  std::span<const double> probabilities_;
  std::span<const int32_t> word_counts_;
  std::vector<double> selected_counts_, single_gains_;
  double selected_word_count_ = 0;
};

}  // namespace corpick
