#include "ngrams/component.h"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "ngrams/words.h"

namespace corpick::ngrams {
namespace {

Row find_ngram(const OrderView& order, Row context, Word word) {
  const auto [first, end] = std::equal_range(order.context, order.context + order.size, context);
  return find_word(order.word, first - order.context, end - order.context, word);
}

}  // namespace

Component::Component(const Model& model, Strings vocabulary, double unknown_share)
    : model_(&model), vocabulary_(vocabulary), component_words_(vocabulary.size(), kUnknown) {
  const Strings model_vocabulary = model.vocabulary;
  for (Word word = 0; word < vocabulary.size() && mixture_words_.size() < model_vocabulary.size();
       ++word) {
    if (vocabulary[word] != model_vocabulary[mixture_words_.size()]) continue;
    component_words_[word] = mixture_words_.size();
    mixture_words_.push_back(word);
  }
  if (mixture_words_.size() < model_vocabulary.size()) {
    throw std::invalid_argument("a model's vocabulary must be a subsequence of the mixture's");
  }
  if (const size_t missing_count = vocabulary.size() - model_vocabulary.size()) {
    log_unknown_share_ = std::log10(unknown_share);
    log_missing_share_ = std::log10((1 - unknown_share) / missing_count);
  }
}

std::vector<float> Component::score_lines(Strings lines) const {
  std::vector<Row> contexts(level_count());  // By length, the rows of the n-grams just read.
  std::vector<float> scores;
  for (Word word : encode_lines(lines, vocabulary_)) {
    if (word == kBegin) std::fill(contexts.begin() + 1, contexts.end(), kAbsent);
    float value = 0;
    Row row = 0;
    for (size_t level = 0; level < level_count(); ++level) {
      const Row context = std::exchange(contexts[level], row);
      row = find_ngram(model_->orders[level], context, to_component_word(word));
      value = compute_log_probability(level, word, context, row, value);
    }
    if (word != kBegin) scores.push_back(value);
  }
  return scores;
}

}  // namespace corpick::ngrams
