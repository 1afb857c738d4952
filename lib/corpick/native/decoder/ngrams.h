// The part of a back-off model that the input sentences can reach.
#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "common/ngrams.h"

namespace corpick::decoder {

using Word = uint32_t;

// Sentence indices, modulo the size of the set.
using SentenceSet = std::bitset<1024>;

// For each order, a flag for each row.
using NgramFlags = std::vector<std::vector<uint8_t>>;

// Flags the n-grams whose words can all occur in the translation of a single sentence.
NgramFlags find_reachable_ngrams(const std::vector<OrderView>& orders,
                                 const std::vector<SentenceSet>& sentences_by_word);

}  // namespace corpick::decoder
