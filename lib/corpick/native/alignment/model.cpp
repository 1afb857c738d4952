#include "alignment/model.h"

#include <algorithm>
#include <stdexcept>

#include "common/key_index.h"

namespace corpick::alignment {
namespace {

bool has_equal_sizes(const Vocabulary& vocabulary) {
  const size_t size = vocabulary.words.size();
  return vocabulary.occurrences.size() == size && vocabulary.links.size() == size;
}

}  // namespace

void validate_model(const Model& model) {
  const auto is_in_range = [&](uint32_t target_word) {
    return target_word < model.target.words.size();
  };
  const bool valid = has_equal_sizes(model.source) && has_equal_sizes(model.target) &&
                     model.starts.size() == model.source.words.size() + 1 &&
                     std::ranges::is_sorted(model.starts) &&
                     model.starts[model.source.words.size()] == model.target_words.size() &&
                     model.counts.size() == model.target_words.size() &&
                     std::ranges::all_of(model.target_words, is_in_range);
  if (!valid) {
    throw std::invalid_argument(
        "the alignment model's arrays do not fit together: a size or an index is invalid");
  }
}

std::vector<uint32_t> look_up(const Corpus& corpus, const Vocabulary& vocabulary) {
  KeyIndex word_ids(corpus.vocabulary_size());
  for (Hash hash : corpus.hashes) word_ids.insert(hash);
  std::vector<uint32_t> positions(corpus.vocabulary_size(), kOutOfVocabulary);
  for (uint32_t position = 0; position < vocabulary.words.size(); ++position) {
    const Word word = word_ids.find(vocabulary.words[position]);
    if (word != KeyIndex::kAbsent) positions[word] = position;
  }
  return positions;
}

std::vector<CellCount> look_up(const Bitext& bitext, const Model& model) {
  const std::vector<uint32_t> sources = look_up(bitext.source, model.source);
  const std::vector<uint32_t> targets = look_up(bitext.target, model.target);
  std::vector<CellCount> cell_counts;
  std::vector<float> row(model.target.words.size());  // one source word's counts, else 0
  for (Word word = 0; word < sources.size(); ++word) {
    if (sources[word] == kOutOfVocabulary) continue;
    const uint32_t first = model.starts[sources[word]], last = model.starts[sources[word] + 1];
    for (uint32_t entry = first; entry < last; ++entry) {
      row[model.target_words[entry]] = model.counts[entry];
    }
    for (Cell cell = bitext.first_cell[word]; cell < bitext.first_cell[word + 1]; ++cell) {
      const uint32_t target_word = targets[bitext.cell_target[cell]];
      if (target_word != kOutOfVocabulary && row[target_word] > 0) {
        cell_counts.push_back({cell, row[target_word]});
      }
    }
    for (uint32_t entry = first; entry < last; ++entry) row[model.target_words[entry]] = 0;
  }
  return cell_counts;
}

}  // namespace corpick::alignment
