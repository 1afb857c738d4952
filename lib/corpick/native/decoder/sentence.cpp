#include "decoder/sentence.h"

#include <algorithm>
#include <limits>

namespace corpick::decoder {

Sentence::Sentence(const Lexicon& lexicon, const TranslationOptions& options, size_t index,
                   int distortion_limit, float distortion_weight)
    : length_(lexicon.length(index)),
      width_(distortion_limit + 1),
      distortion_weight_(distortion_weight),
      first_span_{0} {
  const size_t* first_match = &lexicon.first_match[lexicon.first_position[index]];
  for (int start = 0; start < length_; ++start) {
    for (size_t match = first_match[start]; match < first_match[start + 1]; ++match) {
      const uint32_t source = lexicon.matches[match];
      const TranslationOptions::Range range = options.get_range(source);
      if (range.first == range.end) continue;
      const TranslationOption& best = options[range.first];
      const int stop = start + static_cast<int>(lexicon.sources[source].length);
      spans_.push_back(
          {start,
           stop,
           range,
           {best.estimate(kMonotone), best.estimate(kSwap), best.estimate(kDiscontinuous)}});
    }
    first_span_.push_back(static_cast<uint32_t>(spans_.size()));
  }
  fill_future_scores();
}

// The best monotone score of each range of words, with phrases scored out of context.
void Sentence::fill_future_scores() {
  constexpr float kLowestScore = std::numeric_limits<float>::lowest();
  gap_scores_.assign((length_ + 1) * width_, kLowestScore);
  suffix_scores_.assign(length_ + 1, kLowestScore);
  suffix_scores_[length_] = 0;
  for (int start = 0; start <= length_; ++start) gap_scores_[start * width_] = 0;
  for (auto span = spans_.rbegin(); span != spans_.rend(); ++span) {
    const float score = *std::ranges::max_element(span->estimate);
    suffix_scores_[span->start] =
        std::max(suffix_scores_[span->start], score + suffix_scores_[span->stop]);
    const int span_length = span->stop - span->start;
    for (int size = span_length; size < width_ && span->start + size <= length_; ++size) {
      float& best = gap_scores_[span->start * width_ + size];
      best = std::max(best, score + gap_scores_[span->stop * width_ + size - span_length]);
    }
  }
}

}  // namespace corpick::decoder
