// The coverage vector: which source words are translated, and the position of the last phrase.
#pragma once

#include <bit>
#include <cstdint>

#include "decoder/features.h"

namespace corpick::decoder {

constexpr int kMaxDistortionLimit = 20;

// A phrase may leave a gap behind it only if it ends within the distortion limit of that gap. So a
// window of bits describes a sentence of any length, and the gap can always be reached.
struct Coverage {
  int first_gap = 0;    // The first untranslated word.
  uint32_t window = 0;  // Bit i is set if word first_gap + i is translated.
  int end = 0;          // One past the last phrase's last word.
  int swap_end = 0;     // The last phrase's start if the word before it is untranslated, else 0.

  bool is_covered(int word) const { return window >> (word - first_gap) & 1; }

  Orientation get_orientation(int start, int stop) const {
    return start == end ? kMonotone : stop == swap_end ? kSwap : kDiscontinuous;
  }

  // The coverage after translating the words in [start, stop).
  Coverage add_span(int start, int stop) const {
    if (start > first_gap) {
      const uint32_t phrase = ((1u << (stop - start)) - 1) << (start - first_gap);
      return {first_gap, window | phrase, stop, is_covered(start - 1) ? 0 : start};
    }
    const uint32_t shifted_window = window == 0 ? 0 : window >> (stop - first_gap);
    const int skipped = std::countr_zero(~shifted_window);
    return {stop + skipped, shifted_window >> skipped, stop, 0};
  }

  // Unique among coverages of the same number of words.
  uint32_t make_key() const {
    return window << 12 | (end - first_gap + kMaxDistortionLimit) << 6 |
           (swap_end == 0 ? 0 : swap_end - first_gap);
  }
};

}  // namespace corpick::decoder
