// Binary search for a text's phrases in a sorted column, which may be too large to scan.
#pragma once

#include <algorithm>
#include <concepts>

#include "common/key_index.h"
#include "phrases/extraction.h"

namespace corpick {

// The first row, from `first` on, for which is_before(column[row]) is false.
template <std::predicate<std::string_view> Predicate>
size_t find_partition_point(Strings column, size_t first, Predicate&& is_before) {
  for (size_t end = column.size(); first < end;) {
    const size_t middle = first + (end - first) / 2;
    if (is_before(column[middle])) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

// The rows, ascending, that contain a phrase of `text`. Both separate words by single spaces.
inline std::vector<int64_t> find_phrase_rows(Strings column, Strings text) {
  std::vector<int64_t> rows;
  KeyIndex searched;
  TokenSequence words;
  for (size_t line = 0; line < text.size(); ++line) {
    words.assign(text[line]);
    for (int first = 0; first < words.size(); ++first) {
      size_t row = 0;
      for (int last = first; last < std::min(first + kMaxPhraseLength, words.size()); ++last) {
        const std::string_view phrase = words.text({first, last});
        const size_t searched_count = searched.size();
        if (searched.insert(words.hash({first, last})) < searched_count) continue;
        row = find_partition_point(column, row,
                                   [&](std::string_view other) { return other < phrase; });
        for (; row < column.size() && column[row] == phrase; ++row) rows.push_back(row);
        // A longer phrase can match only if the next row starts with this one.
        if (row == column.size() || !column[row].starts_with(phrase)) break;
      }
    }
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace corpick
