// A sentence's translatable spans, and its future cost table.
#pragma once

#include <bit>
#include <cstdlib>
#include <vector>

#include "decoder/coverage.h"
#include "decoder/options.h"

namespace corpick::decoder {

struct Span {
  int start, stop;
  TranslationOptions::Range options;
  float estimate[kOrientationCount];  // The estimated score of its first option.
};

class Sentence {
 public:
  Sentence(const Lexicon& lexicon, const TranslationOptions& options, size_t index,
           int distortion_limit, float distortion_weight);

  int length() const { return length_; }
  const Span& span(uint32_t index) const { return spans_[index]; }
  // Spans are ordered by start and then by length.
  uint32_t first_span(int start) const { return first_span_[start]; }

  // Besides the untranslated words it includes the distortion that they make unavoidable (Moore and
  // Quirk 2007), so that deferring a jump gains nothing.
  float estimate_future_score(const Coverage& coverage) const {
    if (coverage.first_gap == length_) return 0;
    int distance = std::abs(coverage.end - coverage.first_gap);
    int position = coverage.first_gap;
    float score = 0;
    for (uint32_t window = coverage.window; window != 0;) {
      const int gap_length = std::countr_zero(window),
                covered_length = std::countr_zero(~(window >> gap_length));
      score += gap_scores_[position * width_ + gap_length];
      window >>= gap_length + covered_length;
      position += gap_length + covered_length;
      if (position < length_) distance += covered_length;
    }
    return score + suffix_scores_[position] - distortion_weight_ * distance;
  }

 private:
  void fill_future_scores();

  int length_, width_;
  float distortion_weight_;
  std::vector<Span> spans_;
  std::vector<uint32_t> first_span_;
  std::vector<float> gap_scores_;     // By start and then length, for lengths below `width_`.
  std::vector<float> suffix_scores_;  // By start, to the end of the sentence.
};

}  // namespace corpick::decoder
