// A component of a mixture, whose vocabulary is a superset of the model's.
#pragma once

#include "ngrams/model.h"

namespace corpick::ngrams {

// The model maps a missing word to <unk>. To stay normalised, <unk> keeps only the fraction
// `unknown_share` of its probability, and the missing words, if any, divide the rest equally.
class Component {
 public:
  Component(const Model& model, Strings vocabulary, double unknown_share);

  // The model's order at a level, which is empty above its highest.
  OrderView order(size_t level) const {
    return level < level_count() ? model_->orders[level] : OrderView{};
  }
  size_t level_count() const { return model_->orders.size(); }
  Word to_component_word(Word word) const { return component_words_[word]; }
  Word to_mixture_word(Word word) const { return mixture_words_[word]; }

  // log p(word | context) for an n-gram at `level`, given the mixture's word, the model's rows of
  // the context and the n-gram, which may be kAbsent, and the value under the next shorter context.
  float compute_log_probability(size_t level, Word word, Row context, Row row,
                                float lower_order_value) const {
    if (row != kAbsent) {
      const OrderView& order = model_->orders[level];
      if (order.word[row] != kUnknown) return order.log_probability[row];
      return order.log_probability[row] +
             (word == kUnknown ? log_unknown_share_ : log_missing_share_);
    }
    return context == kAbsent ? lower_order_value
                              : lower_order_value + model_->orders[level - 1].log_backoff[context];
  }

  // log p of each word and each </s> of the lines, given the words before it.
  std::vector<float> score_lines(Strings lines) const;

 private:
  const Model* model_;
  Strings vocabulary_;
  std::vector<Word> component_words_, mixture_words_;
  float log_unknown_share_ = 0, log_missing_share_ = 0;
};

}  // namespace corpick::ngrams
