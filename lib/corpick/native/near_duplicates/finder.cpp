#include "near_duplicates/finder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "near_duplicates/similarity.h"

namespace corpick::near_duplicates {
namespace {

// A key for the word at `index` and its predecessor, invariant under transposition.
uint64_t make_bigram_key(Words words, size_t index) {
  const auto [low, high] = std::minmax(words[index - 1].hash, words[index].hash);
  return uint64_t{low} << 32 | high;
}

// A text without words, such as a number, is a duplicate only of itself.
Hash hash_content(std::string_view text, Words words) {
  return words.size() ? hash_words(words) : hash_bytes(text);
}

}  // namespace

DuplicateFinder::DuplicateFinder(const Strings& sentences, const CharacterEntry* character_table,
                                 uint32_t max_postings)
    : character_table_(character_table), stats_(sentences.size()), touched_(sentences.size() + 1) {
  for (uint32_t row = 0; row < sentences.size(); ++row) {
    append_words(sentences[row], character_table, words_);
    starts_.push_back(words_.size());
    const Words sentence_words = get_words(row);
    stats_[row].size = sum_sizes(sentence_words);
    const uint32_t content_id = content_ids_.insert(hash_content(sentences[row], sentence_words));
    if (content_id == first_by_content_.size()) first_by_content_.push_back(row);
    representatives_.push_back(first_by_content_[content_id]);
  }
  index_bigrams(max_postings);
  index_templates(max_postings);
  last_line_by_bigram_.resize(bigram_ids_.size());
}

void DuplicateFinder::index_bigrams(uint32_t max_postings) {
  std::vector<std::pair<uint32_t, uint32_t>> entries;
  std::vector<uint32_t> last_sentence, counts;
  for (uint32_t row = 0; row < stats_.size(); ++row) {
    const Words sentence_words = get_words(row);
    for (size_t index = 1; index < sentence_words.size() && representatives_[row] == row; ++index) {
      const uint32_t id = bigram_ids_.insert(make_bigram_key(sentence_words, index));
      if (id == counts.size()) counts.push_back(0), last_sentence.push_back(kNone);
      if (last_sentence[id] == row) continue;
      last_sentence[id] = row;
      if (counts[id] == max_postings) continue;
      ++counts[id], ++stats_[row].bigram_count;
      entries.emplace_back(id, row);
    }
  }
  posting_offsets_.resize(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), posting_offsets_.begin() + 1);
  postings_.resize(entries.size());
  for (const auto& [id, row] : entries) postings_[posting_offsets_[id + 1] - counts[id]--] = row;
}

void DuplicateFinder::index_templates(uint32_t max_postings) {
  for (uint32_t row = 0; row < stats_.size(); ++row) {
    template_hashes_.push_back(representatives_[row] == row ? hash_template(get_words(row)) : 0);
    if (!template_hashes_.back()) continue;
    const uint32_t id = template_ids_.insert(template_hashes_.back());
    template_postings_.resize(template_ids_.size());
    if (template_postings_[id].size() < max_postings) template_postings_[id].push_back(row);
  }
}

std::vector<uint32_t>& DuplicateFinder::find_candidates(std::string_view line, uint32_t end) {
  line_.clear();
  candidates_.clear();
  append_words(line, character_table_, line_);
  const Words words = line_;
  line_size_ = sum_sizes(words);
  line_word_filter_.reset();
  for (const Word& word : words) line_word_filter_[word.hash % line_word_filter_.size()] = true;
  line_has_boundary_ = std::ranges::any_of(words, &Word::after_boundary);
  const uint32_t content_id =
      line.empty() ? KeyIndex::kAbsent : content_ids_.find(hash_content(line, words));
  exact_match_ = content_id == KeyIndex::kAbsent ? kNone : first_by_content_[content_id];
  if (exact_match_ < end) candidates_.push_back(exact_match_);
  line_template_ = hash_template(words);
  if (const uint32_t id = template_ids_.find(line_template_); id != KeyIndex::kAbsent) {
    for (const uint32_t row : template_postings_[id]) {
      if (row < end && row != exact_match_) candidates_.push_back(row);
    }
  }
  count_shared_bigrams(end);
  for (size_t index = 0; index < touched_count_; ++index) {
    const uint32_t row = touched_[index];
    const SentenceStats& stats = stats_[row];
    if (stats.shared_count == stats.bigram_count || may_be_fragment(stats) || may_overlap(stats) ||
        may_be_affix(stats)) {
      if (row != exact_match_ && !matches_line_template(row)) candidates_.push_back(row);
    }
  }
  return candidates_;
}

void DuplicateFinder::count_shared_bigrams(uint32_t end) {
  while (touched_count_) stats_[touched_[--touched_count_]].shared_count = 0;
  const Words words = line_;
  ++line_count_;
  line_bigram_count_ = 0;
  for (size_t index = 1; index < words.size(); ++index) {
    const uint32_t id = bigram_ids_.find(make_bigram_key(words, index));
    if (id != KeyIndex::kAbsent && last_line_by_bigram_[id] == line_count_) continue;
    ++line_bigram_count_;
    if (id == KeyIndex::kAbsent) continue;
    last_line_by_bigram_[id] = line_count_;
    for (uint32_t entry = posting_offsets_[id]; entry < posting_offsets_[id + 1]; ++entry) {
      const uint32_t row = postings_[entry];
      if (row >= end) break;
      touched_[touched_count_] = row;
      touched_count_ += stats_[row].shared_count++ == 0;
    }
  }
}

int DuplicateFinder::compute_max_overlap(Words sentence) const {
  int sum = 0;
  for (const Word& word : sentence) {
    sum += word.size * line_word_filter_[word.hash % line_word_filter_.size()];
  }
  return sum;
}

bool DuplicateFinder::may_overlap(const SentenceStats& stats) const {
  const int min_overlap = min_duplicate_overlap(line_size_, stats.size);
  return min_overlap <= std::min(line_size_, stats.size) &&
         static_cast<int>(stats.shared_count) >= min_overlap / kOverlapPerBigram;
}

bool DuplicateFinder::may_be_affix(const SentenceStats& stats) const {
  return line_has_boundary_ && static_cast<int>(stats.shared_count) >=
                                   min_similar_overlap(stats.size, stats.size) / kOverlapPerBigram;
}

bool DuplicateFinder::may_be_fragment(const SentenceStats& stats) const {
  return stats.shared_count == line_bigram_count_ && 3 * line_size_ >= stats.size;
}

double DuplicateFinder::compute_similarity(uint32_t sentence) {
  if (sentence == exact_match_) return 1;
  const SentenceStats& stats = stats_[sentence];
  const Words line = line_, sentence_words = get_words(sentence);
  const int max_overlap = compute_max_overlap(sentence_words),
            min_overlap = min_duplicate_overlap(line_size_, stats.size);
  const bool is_duplicate =
      matches_line_template(sentence) ||
      (stats.shared_count == stats.bigram_count &&
       is_contained(sentence_words, line, kMinContainedSize)) ||
      (may_be_fragment(stats) && is_contained(line, sentence_words, kMinFragmentSize)) ||
      (may_be_affix(stats) && max_overlap >= min_similar_overlap(stats.size, stats.size) &&
       has_similar_affix(line, sentence_words, buffer_));
  if (!is_duplicate && (max_overlap < min_overlap || !may_overlap(stats))) return 0;
  const int overlap_size = compute_overlap(line, sentence_words, buffer_);
  if (!is_duplicate && overlap_size < min_overlap) return 0;
  return 2.0 * overlap_size / (line_size_ + stats.size);
}

}  // namespace corpick::near_duplicates
