// The stored model: expected link counts between hashed words.
#pragma once

#include <cstdint>
#include <vector>

#include "alignment/bitext.h"

namespace corpick::alignment {

template <template <typename> class Array>
struct VocabularyOf {
  Array<Hash> words;  // ascending
  Array<uint32_t> occurrences;
  Array<float> links;  // expected number of the word's links, pruned ones included
};

template <template <typename> class Array>
struct ModelOf {
  VocabularyOf<Array> source;
  VocabularyOf<Array> target;
  Array<uint32_t> starts;        // CSR row offsets, indexed by source word
  Array<uint32_t> target_words;  // indexed by entry: a position in the target vocabulary
  Array<float> counts;           // indexed by entry
  Array<Hash> pairs;             // the sentence pairs that were counted, ascending
};

template <typename T>
using Vector = std::vector<T>;

using Vocabulary = VocabularyOf<ConstSpan>;
using Model = ModelOf<ConstSpan>;
using OwnedVocabulary = VocabularyOf<Vector>;
using OwnedModel = ModelOf<Vector>;

// Throws unless every index in the model is in range.
void validate_model(const Model& model);

constexpr uint32_t kOutOfVocabulary = UINT32_MAX;

// Each word's position in the vocabulary, or kOutOfVocabulary.
std::vector<uint32_t> look_up(const Corpus& corpus, const Vocabulary& vocabulary);

struct CellCount {
  Cell cell;
  float count;
};

// The model's counts for those cells of `bitext` that it contains.
std::vector<CellCount> look_up(const Bitext& bitext, const Model& model);

}  // namespace corpick::alignment
