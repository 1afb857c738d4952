#include "tuning/mira.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "tuning/bleu.h"

namespace corpick::tuning {
namespace {

// The summed BLEU statistics of the other sentences' translations, against which a hypothesis is
// scored.
class BackgroundCorpus {
 public:
  explicit BackgroundCorpus(const float* statistics) : statistics_(statistics) {
    sums_.fill(1);  // so that no order is without a match
  }

  void add(int64_t row, int sign) {
    for (size_t index = 0; index < kStatisticCount; ++index) {
      sums_[index] += sign * get_statistic(row, index);
    }
  }

  // Corpus BLEU with this row, times the references' length: differences are then about in words.
  double compute_gain(int64_t row) const {
    const auto get_sum = [&](size_t index) { return sums_[index] + get_statistic(row, index); };
    double matches = 1, totals = 1;
    for (size_t order = 0; order < kMaxOrder; ++order) {
      matches *= get_sum(kMatches + order);
      totals *= get_sum(kTotals + order);
    }
    const double length = get_sum(kLength), reference_length = get_sum(kReferenceLength);
    const double brevity_penalty =
        length < reference_length ? std::exp(1 - reference_length / length) : 1;
    return reference_length * brevity_penalty * std::sqrt(std::sqrt(matches / totals));
  }

 private:
  double get_statistic(int64_t row, size_t index) const {
    return statistics_[row * kStatisticCount + index];
  }

  const float* statistics_;
  std::array<double, kStatisticCount> sums_;
};

// The hypotheses that maximise score, score + gain, and score - gain.
struct MiraHypotheses {
  ArgMax model, hope, fear;
};

MiraHypotheses select_hypotheses(const NBestLists& lists, size_t sentence, const double* weights,
                                 const BackgroundCorpus& background) {
  MiraHypotheses hypotheses;
  for (int64_t row = lists.begin(sentence); row < lists.end(sentence); ++row) {
    const double score = lists.compute_score(row, weights), gain = background.compute_gain(row);
    hypotheses.model.update(row, score);
    hypotheses.hope.update(row, score + gain);
    hypotheses.fear.update(row, score - gain);
  }
  return hypotheses;
}

// The smallest change, up to settings.max_step, after which hope outscores fear by `margin`.
void update_weights(std::vector<double>& weights, const float* hope, const float* fear,
                    double margin, const MiraSettings& settings) {
  double loss = margin, norm = 0;
  for (size_t index = 0; index < weights.size(); ++index) {
    const double difference = double{hope[index]} - fear[index];
    loss -= weights[index] * difference;
    if (settings.is_tunable[index]) norm += difference * difference;
  }
  if (loss <= 0 || norm == 0) return;
  const double step = std::min(settings.max_step, loss / norm);
  for (size_t index = 0; index < weights.size(); ++index) {
    if (settings.is_tunable[index]) weights[index] += step * (double{hope[index]} - fear[index]);
  }
}

}  // namespace

std::vector<double> run_mira(const NBestLists& lists, const float* statistics,
                             std::span<const int64_t> sentence_order, std::vector<double> weights,
                             const MiraSettings& settings) {
  BackgroundCorpus background(statistics);
  std::vector<int64_t> best_rows(lists.sentence_count);
  for (size_t sentence = 0; sentence < lists.sentence_count; ++sentence) {
    best_rows[sentence] = find_best_row(lists, sentence, weights.data());
    background.add(best_rows[sentence], 1);
  }
  std::vector<double> trajectory;
  for (const int64_t sentence : sentence_order) {
    background.add(best_rows[sentence], -1);
    const auto [model, hope, fear] = select_hypotheses(lists, sentence, weights.data(), background);
    const double margin = background.compute_gain(hope.row) - background.compute_gain(fear.row);
    update_weights(weights, lists[hope.row], lists[fear.row], margin, settings);
    best_rows[sentence] = model.row;
    background.add(model.row, 1);
    trajectory.append_range(weights);
  }
  return trajectory;
}

}  // namespace corpick::tuning
