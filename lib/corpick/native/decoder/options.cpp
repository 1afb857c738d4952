#include "decoder/options.h"

#include <algorithm>

#include "common/parallel.h"

namespace corpick::decoder {
namespace {

// Selects the translation options of one source phrase at a time.
class OptionSelector {
 public:
  OptionSelector(const Lexicon& lexicon, const Scores& scores, const std::vector<float>& weights)
      : lexicon_(lexicon), scores_(scores), weights_(weights) {}

  // Writes at most `limit` options, and returns their number.
  uint32_t select_options(const SourcePhrase& source, size_t limit, TranslationOption* options) {
    apply_table_limit(source, limit);
    if (ranked_.empty() && source.length == 1) {
      options[0] = make_option(source.first_target + source.row_count, kCopied);
      return 1;
    }
    unsorted_.clear();
    for (ScoredIndex& ranked : ranked_) {
      unsorted_.push_back(
          make_option(source.first_target + ranked.index, source.first_row + ranked.index));
      ranked = {unsorted_.back().estimate(kMonotone), static_cast<uint32_t>(unsorted_.size() - 1)};
    }
    std::sort(std::begin(ranked_), std::end(ranked_));
    for (const ScoredIndex& ranked : ranked_) *options++ = unsorted_[ranked.index];
    return static_cast<uint32_t>(ranked_.size());
  }

 private:
  // Orders by descending score, then by index.
  struct ScoredIndex {
    float score;
    uint32_t index;

    bool operator<(const ScoredIndex& other) const {
      return score > other.score || (score == other.score && index < other.index);
    }
  };

  // Ranks as Moses does, without the reordering scores. Preserves the order of the rows.
  void apply_table_limit(const SourcePhrase& source, size_t limit) {
    ranked_.clear();
    for (uint32_t index = 0; index < source.row_count; ++index) {
      if (!scores_.present[source.first_row + index]) continue;
      const TargetPhrase& target = lexicon_.targets[source.first_target + index];
      const float estimate = weights_[kLanguageModel] * target.log_probability;
      ranked_.push_back({score_phrase_pair(target, source.first_row + index) + estimate, index});
    }
    if (ranked_.size() <= limit) return;
    partitioned_ = ranked_;
    std::nth_element(partitioned_.begin(), partitioned_.begin() + limit - 1, partitioned_.end());
    std::erase_if(ranked_,
                  [last = partitioned_[limit - 1]](ScoredIndex ranked) { return last < ranked; });
  }

  float score_phrase_pair(const TargetPhrase& target, uint32_t row) const {
    float score = weights_[kPhrasePenalty] - weights_[kWordPenalty] * target.length;
    if (row == kCopied) return score + weights_[kUnknownWord] * kLogZero;
    for (size_t feature = kTranslation; feature < scores_.feature_count(); ++feature) {
      score += weight_feature(row, feature);
    }
    return score;
  }

  float weight_feature(uint32_t row, size_t feature) const {
    return weights_[feature] * scores_.get_value(row, feature);
  }

  TranslationOption make_option(uint32_t target_id, uint32_t row) const {
    const TargetPhrase& target = lexicon_.targets[target_id];
    TranslationOption option{.entry = {},
                             .next = {},
                             .context_estimate = 0,
                             .row = row,
                             .target_id = target_id,
                             .target = target};
    const float pair_score = score_phrase_pair(target, row);
    for (size_t orientation = 0; orientation < kOrientationCount; ++orientation) {
      option.entry[orientation] = pair_score + weight_feature(row, kPrevious + orientation);
      option.next[orientation] = weight_feature(row, kNext + orientation);
    }
    option.context_estimate =
        weights_[kLanguageModel] * target.log_probability + *std::ranges::max_element(option.next);
    return option;
  }

  const Lexicon& lexicon_;
  const Scores& scores_;
  const std::vector<float>& weights_;
  std::vector<ScoredIndex> ranked_, partitioned_;
  std::vector<TranslationOption> unsorted_;
};

}  // namespace

TranslationOptions::TranslationOptions(const Lexicon& lexicon, size_t table_limit)
    : lexicon_(lexicon), table_limit_(table_limit) {
  uint32_t option_count = 0;
  for (const SourcePhrase& source : lexicon.sources) {
    ranges_.push_back({option_count, option_count});
    option_count += std::clamp<size_t>(source.row_count, 1, table_limit);
  }
  options_.resize(option_count);
}

void TranslationOptions::select_options(const Scores& scores, const std::vector<float>& weights,
                                        size_t thread_count) {
  constexpr size_t kBlockSize = 256;
  for_each_block(ranges_.size(), kBlockSize, thread_count, [&](size_t first, size_t end, size_t) {
    OptionSelector selector(lexicon_, scores, weights);
    for (size_t source = first; source < end; ++source) {
      Range& range = ranges_[source];
      range.end = range.first + selector.select_options(lexicon_.sources[source], table_limit_,
                                                        &options_[range.first]);
    }
  });
}

}  // namespace corpick::decoder
