// Aligning one line of words to another by translation edit rate (Snover et al., 2006).
#pragma once

#include <cstdint>
#include <vector>

#include "common/hash.h"

namespace corpick::ter {

struct Word {
  Hash hash;
  int32_t position;  // In its line, before any shift.
};
using Line = std::vector<Word>;

struct Alignment {
  Line shifted;
  // For each word of `shifted`: 2k + 1 if it is aligned to reference word k, and 2k if it is
  // inserted before that word.
  std::vector<int32_t> slots;
  int32_t edits = 0;
};

// Greedily applies the best shift while one lowers the edit distance.
Alignment align_line(Line line, const Line& reference);

}  // namespace corpick::ter
