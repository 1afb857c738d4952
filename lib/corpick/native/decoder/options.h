// The best targets of each source phrase, under one model's scores and one set of weights.
#pragma once

#include <cstdint>
#include <vector>

#include "decoder/features.h"
#include "decoder/lexicon.h"

namespace corpick::decoder {

// The row of a word that is copied to the output untranslated.
constexpr uint32_t kCopied = UINT32_MAX;

// A non-owning view of the Python class Scores.
struct Scores {
  const uint8_t* present;
  const float* translation;
  const float* reordering;
  size_t columns;  // The number of translation scores in a row.

  size_t feature_count() const { return kTranslation + columns; }

  // A row's value of a reordering or translation feature.
  float get_value(uint32_t row, size_t feature) const {
    if (row == kCopied) return 0;
    return clamp_log(feature < kTranslation
                         ? reordering[row * kReorderingScoreCount + feature - kPrevious]
                         : translation[row * columns + feature - kTranslation]);
  }
};

// One translation of a source phrase, with weighted scores. estimate() approximates its total score
// out of context, and orders the search.
struct TranslationOption {
  // The score without the language model, distortion and `next`, by orientation to the previous
  // phrase.
  float entry[kOrientationCount];
  float next[kOrientationCount];  // By the orientation of the next phrase.
  float context_estimate;         // An estimate of the language model's score plus `next`.
  uint32_t row;                   // The phrase table row, or kCopied.
  uint32_t target_id;
  TargetPhrase target;

  float estimate(Orientation orientation) const { return entry[orientation] + context_estimate; }
};

class TranslationOptions {
 public:
  struct Range {
    uint32_t first = 0, end = 0;
  };

  TranslationOptions(const Lexicon& lexicon, size_t table_limit);

  void select_options(const Scores& scores, const std::vector<float>& weights, size_t thread_count);

  // A source phrase's options, by descending estimate. A single word has at least one.
  Range get_range(uint32_t source) const { return ranges_[source]; }
  const TranslationOption& operator[](uint32_t option) const { return options_[option]; }

 private:
  const Lexicon& lexicon_;
  size_t table_limit_;
  std::vector<Range> ranges_;
  std::vector<TranslationOption> options_;
};

}  // namespace corpick::decoder
