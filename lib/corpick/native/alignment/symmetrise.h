// Symmetrisation of two directional alignments by grow-diag-final-and (Koehn et al. 2005).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "alignment/bitext.h"

namespace corpick::alignment {

constexpr uint8_t kUnaligned = kMaxLength;

// For each word of one sentence, a position in the other or kUnaligned.
using DirectionalAlignment = std::vector<uint8_t>;

// Sorted links of two bytes each: source position, then target position. `forward` has a source
// position for each target word, and `backward` a target position for each source word.
std::string symmetrise_links(const DirectionalAlignment& forward,
                             const DirectionalAlignment& backward);

}  // namespace corpick::alignment
