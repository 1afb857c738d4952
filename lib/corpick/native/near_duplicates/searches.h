// The near-duplicate searches that Python calls, each on whole columns.
#pragma once

#include "near_duplicates/finder.h"

namespace corpick::near_duplicates {

// For each line, the first of the most similar sentences, or -1 if it is a near duplicate of none.
std::vector<int64_t> find_nearest(const Strings& lines, const Strings& sentences,
                                  const CharacterEntry* character_table);

// Flattened (sentence, line) rows: the first `max_count` near-duplicate lines of each sentence.
std::vector<int64_t> find_duplicates(const Strings& lines, const Strings& sentences,
                                     const CharacterEntry* character_table, size_t max_count);

// For each pair, the first pair of its cluster. The clusters depend on the order of the pairs.
std::vector<int64_t> cluster_pairs(const Strings& sources, const Strings& targets,
                                   const CharacterEntry* character_table);

}  // namespace corpick::near_duplicates
