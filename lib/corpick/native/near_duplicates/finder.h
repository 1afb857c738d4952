// An inverted index of bigrams that finds the sentences of which a line is a near duplicate.
#pragma once

#include <bitset>

#include "common/key_index.h"
#include "common/strings.h"
#include "near_duplicates/words.h"

namespace corpick::near_duplicates {

class DuplicateFinder {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  // Indexes at most `max_postings` sentences for each bigram and for each template hash.
  DuplicateFinder(const Strings& sentences, const CharacterEntry* character_table,
                  uint32_t max_postings = kNone);

  // Sets the current line, and returns the sentences below `end` of which it may be a near
  // duplicate.
  std::vector<uint32_t>& find_candidates(std::string_view line, uint32_t end = kNone);

  // For a candidate: 0 if the current line is not a near duplicate of it, 1 if they have the same
  // words, and otherwise their overlap divided by their mean size.
  double compute_similarity(uint32_t sentence);

  // The first sentence with the same words as `sentence`. Only representatives are candidates.
  uint32_t get_representative(uint32_t sentence) const { return representatives_[sentence]; }

 private:
  struct SentenceStats {
    int size = 0;
    uint32_t bigram_count = 0;  // distinct bigrams in the sentence
    uint32_t shared_count = 0;  // how many of those occur in the current line
  };

  Words get_words(uint32_t sentence) const {
    return {words_.data() + starts_[sentence], starts_[sentence + 1] - starts_[sentence]};
  }
  void index_bigrams(uint32_t max_postings);
  void index_templates(uint32_t max_postings);
  void count_shared_bigrams(uint32_t end);
  bool matches_line_template(uint32_t sentence) const {
    return line_template_ && template_hashes_[sentence] == line_template_;
  }
  int compute_max_overlap(Words sentence) const;
  bool may_overlap(const SentenceStats& stats) const;
  bool may_be_affix(const SentenceStats& stats) const;
  bool may_be_fragment(const SentenceStats& stats) const;

  const CharacterEntry* character_table_;
  std::vector<Word> words_;
  std::vector<size_t> starts_{0};
  std::vector<SentenceStats> stats_;
  KeyIndex content_ids_, bigram_ids_, template_ids_;
  std::vector<Hash> template_hashes_;
  std::vector<std::vector<uint32_t>> template_postings_;
  std::vector<uint32_t> representatives_, first_by_content_;
  std::vector<uint32_t> posting_offsets_,
      postings_;  // the sentences containing each bigram, ascending

  // The current line, and scratch space for comparing it.
  std::vector<Word> line_;
  int line_size_ = 0;
  bool line_has_boundary_ = false;
  std::bitset<512> line_word_filter_;  // a Bloom filter with one hash function
  Hash line_template_ = 0;
  uint32_t line_bigram_count_ = 0, exact_match_ = kNone, line_count_ = 0;
  std::vector<uint32_t> last_line_by_bigram_, touched_, candidates_;
  size_t touched_count_ = 0;
  std::vector<int> buffer_;
};

}  // namespace corpick::near_duplicates
