// Translates the same sentences many times, under changing scores and weights.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "decoder/search.h"

namespace corpick::decoder {

// The columns of the Python class Hypotheses.
struct Hypotheses {
  std::vector<int32_t> sentence;
  StringsBuilder text;
  std::vector<float> features;
  std::vector<int32_t> origins;
};

class Decoder {
 public:
  // Keeps no reference to its arguments. `orders` must have passed `validate_ngrams`.
  Decoder(Strings vocabulary, const std::vector<OrderView>& orders, Strings sources,
          Strings targets, Strings sentences, SearchLimits limits, size_t thread_count);

  size_t row_count() const { return lexicon_.row_count; }

  // `weights` has one element per feature. Concurrent calls are serialised.
  Hypotheses translate(const Scores& scores, std::span<const double> weights, size_t n_best);

 private:
  Hypotheses extract_n_best(const Lattice& lattice, const Scores& scores, size_t n_best) const;
  void add_features(const Edge& edge, const Edge* previous_edge, const Scores& scores,
                    std::vector<double>& features) const;

  Lexicon lexicon_;
  LanguageModel model_;
  TranslationOptions options_;
  SearchLimits limits_;
  size_t thread_count_;
  std::vector<uint32_t> sentence_order_;
  std::mutex mutex_;
};

}  // namespace corpick::decoder
