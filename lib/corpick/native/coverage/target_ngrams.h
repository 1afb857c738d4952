// The in-domain n-grams that a greedy ranking must cover, and their occurrences in other text.
#pragma once

#include <algorithm>
#include <concepts>

#include "common/key_index.h"
#include "common/strings.h"

namespace corpick {

// The n-grams of line i are ids[starts[i]] up to ids[starts[i + 1]], sorted, repeats included.
struct Occurrences {
  std::vector<int64_t> starts{0};
  std::vector<uint32_t> ids;

  void end_line() {
    std::sort(ids.begin() + starts.back(), ids.end());
    starts.push_back(static_cast<int64_t>(ids.size()));
  }

  // Calls visit(id, count) for each distinct n-gram of a line.
  template <typename Visitor>
  void for_each_distinct(int64_t line, Visitor&& visit) const {
    const int64_t line_end = starts[line + 1];
    for (int64_t first = starts[line], end = first; first < line_end; first = end) {
      while (end < line_end && ids[end] == ids[first]) ++end;
      visit(ids[first], static_cast<int>(end - first));
    }
  }
};

// Calls visit(hash, size) for a line's n-grams. An n-gram for which it returns false is not
// extended.
template <typename Visitor>
void for_each_ngram(std::string_view line, size_t order, Visitor&& visit) {
  thread_local std::vector<Hash> word_buffer;
  std::vector<Hash>& words = word_buffer;
  words.clear();
  for_each_word(line, [&](std::string_view word) { words.push_back(hash_bytes(word)); });
  for (size_t first = 0; first < words.size(); ++first) {
    Hash hash = 0;
    for (size_t size = 1; size <= std::min(order, words.size() - first); ++size) {
      hash = extend_hash(hash, words[first + size - 1]);
      if (!visit(hash, size)) break;
    }
  }
}

// The hash bucket of every n-gram of `lines`.
inline Occurrences hash_ngrams(Strings lines, size_t order, uint32_t bucket_count) {
  Occurrences occurrences;
  for (size_t row = 0; row < lines.size(); ++row) {
    for_each_ngram(lines[row], order, [&](Hash hash, size_t) {
      occurrences.ids.push_back(hash % bucket_count);
      return true;
    });
    occurrences.end_line();
  }
  return occurrences;
}

class TargetNgrams {
 public:
  TargetNgrams(Strings text, size_t order) : order_(order) {
    for (size_t row = 0; row < text.size(); ++row) {
      for_each_ngram(text[row], order_, [&](Hash hash, size_t size) {
        if (ngrams_.insert(hash) == ngram_lengths_.size()) {
          ngram_lengths_.push_back(static_cast<uint8_t>(size));
        }
        return true;
      });
    }
  }

  // The number of words in each n-gram.
  const std::vector<uint8_t>& ngram_lengths() const { return ngram_lengths_; }

  // The occurrences of the n-grams for which is_included(id) is true.
  template <std::predicate<uint32_t> Predicate>
  Occurrences find(Strings lines, Predicate&& is_included) const {
    Occurrences occurrences;
    for (size_t row = 0; row < lines.size(); ++row) {
      for_each_ngram(lines[row], order_, [&](Hash hash, size_t) {
        const uint32_t id = ngrams_.find(hash);
        if (id != KeyIndex::kAbsent && is_included(id)) occurrences.ids.push_back(id);
        return id != KeyIndex::kAbsent;
      });
      occurrences.end_line();
    }
    return occurrences;
  }

 private:
  size_t order_;
  KeyIndex ngrams_;
  std::vector<uint8_t> ngram_lengths_;
};

}  // namespace corpick
