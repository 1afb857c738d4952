// Hashes for exact deduplication of pairs, and for matching sentences against held-out text.
#pragma once

#include <span>

#include "common/strings.h"

namespace corpick::text {

// A flag for each code point below flags.size().
struct CharacterSet {
  std::span<const bool> flags;

  bool contains(char32_t character) const { return character < flags.size() && flags[character]; }
};

// The digest, in hex, of "source TAB target" with each side's white space collapsed.
StringsBuilder compute_pair_ids(const Strings& sources, const Strings& targets);

// A hash of each sentence in lower case, without the `ignored` characters and ASCII punctuation. If
// that is empty, a hash of the sentence without its separators.
std::vector<int64_t> compute_leak_keys(const Strings& sentences, CharacterSet ignored);

}  // namespace corpick::text
