// The criteria for near duplicates. Sizes are sums of Word::size. See docs/held-out.md.
#pragma once

#include <algorithm>

#include "near_duplicates/words.h"

namespace corpick::near_duplicates {

constexpr int kEditCost = 2;  // per substitution, insertion, deletion or transposition
constexpr int kMinOverlap = 13;
constexpr int kMinContainedSize = 24;  // a smaller phrase may occur in any text by chance
constexpr int kMinPassageSize = 50;   // a shared passage of this size is a duplicate in any context
constexpr int kMinFragmentSize = 20;  // lower, as a whole line is seldom contained by chance
constexpr int kBoundaryBonus = 8;     // added for each end of a phrase at a sentence boundary
constexpr int kOverlapPerBigram = 10;

// The minimum overlap at which two texts of these sizes are nearly identical.
inline int min_similar_overlap(int first_size, int second_size) {
  return std::max(kMinOverlap, (7 * std::max(first_size, second_size) + 9) / 10 - kEditCost);
}

// The minimum overlap at which a line is a near duplicate of a sentence, given their sizes.
inline int min_duplicate_overlap(int line, int sentence) {
  const int containing_overlap = std::max(kMinContainedSize, (2 * sentence + 2) / 3);
  const int fragment_overlap = std::max(kMinContainedSize, (9 * line + 9) / 10);
  return std::min(
      {min_similar_overlap(line, sentence), containing_overlap, fragment_overlap, kMinPassageSize});
}

// The Smith-Waterman local alignment score: the size of the shared words minus the cost of the
// edits between them. `buffer` is scratch space.
int compute_overlap(Words line, Words sentence, std::vector<int>& buffer);

// Whether `part` occurs verbatim in `text` with a size of at least `min_size`, counting
// kBoundaryBonus for each end at a sentence boundary.
bool is_contained(Words part, Words text, int min_size);

// Whether a prefix or suffix of `line`, split at a sentence boundary, is nearly identical to
// `sentence`.
bool has_similar_affix(Words line, Words sentence, std::vector<int>& buffer);

// A hash of `words` in which every run of capitalised words is one placeholder. It is 0 if the
// other words are too few to identify a sentence.
Hash hash_template(Words words);

}  // namespace corpick::near_duplicates
