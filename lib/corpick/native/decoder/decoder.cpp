#include "decoder/decoder.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <span>

#include "common/parallel.h"
#include "decoder/n_best.h"

namespace corpick::decoder {
namespace {

// Only the weights' ratios matter. Scaling by a power of two keeps those, and sums stay finite.
std::vector<float> normalise_weights(std::span<const double> weights) {
  double max_magnitude = 0;
  for (double weight : weights) max_magnitude = std::max(max_magnitude, std::abs(weight));
  int exponent;
  std::frexp(max_magnitude, &exponent);
  std::vector<float> result;
  for (double weight : weights) result.push_back(std::ldexp(weight, -exponent));
  return result;
}

Hypotheses concatenate_hypotheses(const std::vector<Hypotheses>& by_sentence) {
  Hypotheses merged;
  for (size_t sentence = 0; sentence < by_sentence.size(); ++sentence) {
    const Hypotheses& part = by_sentence[sentence];
    const int64_t base = merged.text.offsets.back();
    for (size_t row = 1; row < part.text.offsets.size(); ++row) {
      merged.sentence.push_back(static_cast<int32_t>(sentence));
      merged.text.offsets.push_back(base + part.text.offsets[row]);
    }
    merged.text.data.append_range(part.text.data);
    merged.features.append_range(part.features);
    merged.origins.append_range(part.origins);
  }
  return merged;
}

}  // namespace

Decoder::Decoder(Strings vocabulary, const std::vector<OrderView>& orders, Strings sources,
                 Strings targets, Strings sentences, SearchLimits limits, size_t thread_count)
    : lexicon_(vocabulary, sources, targets, sentences),
      model_(orders,
             find_reachable_ngrams(orders, lexicon_.find_sentences_by_word(vocabulary.size()))),
      options_(lexicon_, limits.table),
      limits_(limits),
      thread_count_(thread_count),
      sentence_order_(sentences.size()) {
  lexicon_.score_targets(model_);
  std::ranges::iota(sentence_order_, 0);
  std::ranges::stable_sort(sentence_order_, {},
                           [&](uint32_t sentence) { return -lexicon_.length(sentence); });
}

Hypotheses Decoder::translate(const Scores& scores, std::span<const double> weights,
                              size_t n_best) {
  const std::scoped_lock lock(mutex_);
  const std::vector<float> scaled_weights = normalise_weights(weights);
  options_.select_options(scores, scaled_weights, thread_count_);
  std::vector<Hypotheses> by_sentence(sentence_order_.size());
  std::vector<std::unique_ptr<Search>> searches(std::min(thread_count_, by_sentence.size()));
  parallel_for(by_sentence.size(), thread_count_, [&](size_t task_index, size_t thread_index) {
    auto& search = searches[thread_index];
    if (!search) {
      search = std::make_unique<Search>(lexicon_, model_, options_, scaled_weights, limits_);
    }
    const uint32_t sentence = sentence_order_[task_index];
    by_sentence[sentence] = extract_n_best(search->decode_sentence(sentence), scores, n_best);
  });
  return concatenate_hypotheses(by_sentence);
}

// The texts and features of one sentence's best translations.
Hypotheses Decoder::extract_n_best(const Lattice& lattice, const Scores& scores,
                                   size_t n_best) const {
  Hypotheses hypotheses;
  NBestExtractor extractor(lattice, lexicon_, options_);
  std::vector<const Edge*> edges;
  std::vector<double> features;
  for (uint32_t rank = 0; rank < n_best && extractor.find_path(rank, edges); ++rank) {
    features.assign(scores.feature_count(), 0);
    if (edges.empty()) {
      features[kLanguageModel] = model_.score_word(model_.begin(), kEnd).log_probability;
    }
    const size_t text_start = hypotheses.text.data.size();
    const Edge* previous_edge = nullptr;
    for (const Edge* edge : edges) {
      const TranslationOption& option = options_[edge->option];
      const std::string_view phrase = lexicon_.get_text(option.target_id);
      if (!phrase.empty() && hypotheses.text.data.size() > text_start) hypotheses.text.append(' ');
      hypotheses.text.append(phrase);
      const int32_t start = lattice.nodes[edge->from].coverage.end + edge->jump;
      hypotheses.origins.insert(hypotheses.origins.end(), option.target.length, start);
      add_features(*edge, previous_edge, scores, features);
      previous_edge = edge;
    }
    hypotheses.text.end_string();
    hypotheses.features.append_range(features);
  }
  return hypotheses;
}

void Decoder::add_features(const Edge& edge, const Edge* previous_edge, const Scores& scores,
                           std::vector<double>& features) const {
  const TranslationOption& option = options_[edge.option];
  features[kLanguageModel] += edge.log_probability;
  features[kDistortion] -= std::abs(edge.jump);
  features[kWordPenalty] -= option.target.length;
  features[kPhrasePenalty] += 1;
  const size_t previous = kPrevious + edge.orientation, next = kNext + edge.orientation;
  features[previous] += scores.get_value(option.row, previous);
  if (previous_edge) features[next] += scores.get_value(options_[previous_edge->option].row, next);
  features[kUnknownWord] += option.row == kCopied ? kLogZero : 0;
  for (size_t feature = kTranslation; feature < features.size(); ++feature) {
    features[feature] += scores.get_value(option.row, feature);
  }
}

}  // namespace corpick::decoder
