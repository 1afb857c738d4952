// The aligner identifies a word by its stem, so inflected forms share counts and cognates match.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/hash.h"

namespace corpick::alignment {

constexpr size_t kMaxStemLength = 5;

// The hash of a lower-case UTF-8 word with each run of letters truncated to kMaxStemLength. Numbers
// are not truncated. Every non-ASCII character counts as a letter.
inline Hash hash_stem(std::string_view word) {
  std::string stem;
  size_t run_length = 0;
  for (char character : word) {
    const auto byte = static_cast<uint8_t>(character);
    const bool starts_letter = (byte >= 'a' && byte <= 'z') || byte >= 0xc0;
    if (starts_letter) {
      ++run_length;
    } else if (byte < 0x80) {
      run_length = 0;
    }
    if (run_length <= kMaxStemLength) stem.push_back(character);
  }
  return hash_bytes(stem);
}

}  // namespace corpick::alignment
