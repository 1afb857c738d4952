#include "alignment/counts.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace corpick::alignment {
namespace {

std::vector<bool> find_new_pairs(const Bitext& bitext, ConstSpan<Hash> counted_pairs) {
  std::vector<bool> is_new(bitext.size());
  for (size_t row = 0; row < bitext.size(); ++row) {
    is_new[row] = !std::ranges::binary_search(counted_pairs, bitext.hash_pair(row));
  }
  return is_new;
}

std::vector<Word> sort_words_by_hash(const Corpus& corpus) {
  std::vector<Word> order(corpus.vocabulary_size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Word word) { return corpus.hashes[word]; });
  return order;
}

OwnedVocabulary to_vocabulary(const Corpus& corpus, const WordCounts& counts,
                              const std::vector<Word>& order) {
  OwnedVocabulary vocabulary;
  for (Word word : order) {
    vocabulary.words.push_back(corpus.hashes[word]);
    vocabulary.occurrences.push_back(counts.occurrences[word]);
    vocabulary.links.push_back(counts.links[word]);
  }
  return vocabulary;
}

}  // namespace

WordCounts::WordCounts(const Corpus& corpus, const Vocabulary& vocabulary,
                       const std::vector<bool>& is_new)
    : token_count(std::accumulate(vocabulary.occurrences.begin(), vocabulary.occurrences.end(),
                                  uint64_t{0})) {
  for (uint32_t position : look_up(corpus, vocabulary)) {
    occurrences.push_back(position == kOutOfVocabulary ? 0 : vocabulary.occurrences[position]);
    base_links.push_back(position == kOutOfVocabulary ? 0 : vocabulary.links[position]);
  }
  for (size_t row = 0; row < is_new.size(); ++row) {
    if (!is_new[row]) continue;
    for (Word word : corpus[row]) ++occurrences[word];
    token_count += corpus[row].size();
  }
  for (uint32_t count : occurrences) unigram.push_back(static_cast<float>(count) / token_count);
  links = base_links;
}

void WordCounts::set_links(const std::vector<FixedPoint>& link_sums) {
  for (Word word = 0; word < links.size(); ++word) {
    links[word] = base_links[word] + link_sums[word] / kFixedPointScale;
  }
}

Counts::Counts(const Bitext& bitext, const Model& base_model)
    : is_new(find_new_pairs(bitext, base_model.pairs)),
      source(bitext.source, base_model.source, is_new),
      target(bitext.target, base_model.target, is_new),
      cells(bitext.cell_target.size()),
      bitext_(bitext),
      base_counts_(look_up(bitext, base_model)),
      accumulators_(cells.size()) {
  for (const auto& [cell, count] : base_counts_) cells[cell] = count;
}

void Counts::run_m_step() {
  std::vector<FixedPoint> source_sums(bitext_.source.vocabulary_size()),
      target_sums(bitext_.target.vocabulary_size());
  for (Word word = 0; word < source_sums.size(); ++word) {
    for (Cell cell = bitext_.first_cell[word]; cell < bitext_.first_cell[word + 1]; ++cell) {
      const FixedPoint sum = accumulators_[cell].load(std::memory_order_relaxed);
      accumulators_[cell].store(0, std::memory_order_relaxed);
      cells[cell] = sum / kFixedPointScale;
      source_sums[word] += sum;
      target_sums[bitext_.cell_target[cell]] += sum;
    }
  }
  for (const auto& [cell, count] : base_counts_) cells[cell] += count;
  source.set_links(source_sums);
  target.set_links(target_sums);
}

OwnedModel Counts::to_model(float min_count) const {
  const std::vector<Word> sources = sort_words_by_hash(bitext_.source),
                          targets = sort_words_by_hash(bitext_.target);
  std::vector<uint32_t> positions(targets.size());
  for (uint32_t index = 0; index < targets.size(); ++index) positions[targets[index]] = index;

  OwnedModel model;
  model.source = to_vocabulary(bitext_.source, source, sources);
  model.target = to_vocabulary(bitext_.target, target, targets);
  model.starts.push_back(0);
  for (Word word : sources) {
    std::vector<std::pair<uint32_t, float>> entries;
    for (Cell cell = bitext_.first_cell[word]; cell < bitext_.first_cell[word + 1]; ++cell) {
      if (cells[cell] >= min_count) {
        entries.emplace_back(positions[bitext_.cell_target[cell]], cells[cell]);
      }
    }
    std::ranges::sort(entries);
    for (const auto& [target_word, count] : entries) {
      model.target_words.push_back(target_word);
      model.counts.push_back(count);
    }
    model.starts.push_back(static_cast<uint32_t>(model.target_words.size()));
  }
  for (size_t row = 0; row < bitext_.size(); ++row) model.pairs.push_back(bitext_.hash_pair(row));
  std::ranges::sort(model.pairs);
  return model;
}

}  // namespace corpick::alignment
