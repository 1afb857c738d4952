// The normal form for comparison: words, without case, accents, numbers, punctuation or tags.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common/hash.h"

namespace corpick::near_duplicates {

// The class and folded form of a character up to U+FFFF. The table is built in Python.
struct CharacterEntry {
  enum Kind : uint16_t {
    kSeparator,
    kSentenceBoundary,
    kIgnored,
    kLowercase,
    kUppercase,
    kNarrowWord,
    kWideWord
  };
  Kind kind;
  uint16_t folded;
};
constexpr size_t kCharacterTableSize = 0x10000;

struct Word {
  uint32_t hash;
  uint8_t size;  // its letter count, capped so that no single word dominates
  bool is_capitalised;
  bool after_boundary;  // whether a sentence may start here
};

using Words = std::span<const Word>;

inline bool has_boundary_before(Words words, size_t index) {
  return index == 0 || index == words.size() || words[index].after_boundary;
}

inline int sum_sizes(Words words) {
  int sum = 0;
  for (const Word& word : words) sum += word.size;
  return sum;
}

inline Hash hash_words(Words words) {
  Hash hash = 0;
  for (const Word& word : words) hash = extend_hash(hash, word.hash);
  return hash;
}

void append_words(std::string_view text, const CharacterEntry* character_table,
                  std::vector<Word>& words);

}  // namespace corpick::near_duplicates
