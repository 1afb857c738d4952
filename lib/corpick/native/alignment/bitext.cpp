#include "alignment/bitext.h"

#include <numeric>
#include <stdexcept>

#include "alignment/stem.h"
#include "common/key_index.h"

namespace corpick::alignment {
namespace {

// A source token: the offset of its row in the pair's grid, and the pair's target sentence.
struct Occurrence {
  size_t grid_row;
  Sentence target;
};

// The offset of each word's first occurrence when the occurrences are sorted by word.
std::vector<size_t> compute_occurrence_offsets(const Corpus& corpus) {
  std::vector<size_t> starts(corpus.vocabulary_size() + 1);
  for (Word word : corpus.tokens) ++starts[word + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

}  // namespace

Corpus::Corpus(const Strings& lines) {
  KeyIndex stem_ids;
  for (size_t row = 0; row < lines.size(); ++row) {
    for_each_word(lines[row], [&](std::string_view token) {
      const Hash hash = hash_stem(token);
      tokens.push_back(stem_ids.insert(hash));
      if (tokens.back() == vocabulary_size()) hashes.push_back(hash);
    });
    if (tokens.size() - starts.back() > kMaxLength) {
      throw std::invalid_argument("a sentence to align has more than 255 tokens");
    }
    starts.push_back(tokens.size());
  }
}

Bitext::Bitext(const Strings& source_lines, const Strings& target_lines)
    : source(source_lines), target(target_lines) {
  if (source_lines.size() != target_lines.size()) {
    throw std::invalid_argument("source and target differ in their number of sentences");
  }
  for (size_t row = 0; row < source_lines.size(); ++row) {
    grid_starts_.push_back(grid_starts_.back() + source[row].size() * target[row].size());
  }
  if (grid_starts_.back() >= UINT32_MAX) {
    throw std::invalid_argument(
        "one alignment call takes fewer than 2^32 source-target token pairs");
  }
  assign_cell_ids();
}

Hash Bitext::hash_pair(size_t row) const {
  Hash hash = source[row].size();
  for (Word word : source[row]) hash = extend_hash(hash, source.hashes[word]);
  for (Word word : target[row]) hash = extend_hash(hash, target.hashes[word]);
  return hash;
}

// Iterating by source word lets an array indexed by target word replace a hash table.
void Bitext::assign_cell_ids() {
  std::vector<size_t> cursors = compute_occurrence_offsets(source);
  std::vector<Occurrence> occurrences(source.tokens.size());
  for (size_t row = 0; row < size(); ++row) {
    size_t grid_row = grid_starts_[row];
    for (Word word : source[row]) {
      occurrences[cursors[word]++] = {grid_row, target[row]};
      grid_row += target[row].size();
    }
  }
  grids_.resize(grid_starts_.back());
  std::vector<Cell> last_cell_end(
      target.vocabulary_size());  // indexed by target word: its last cell + 1
  for (size_t word = 0, index = 0; word < source.vocabulary_size(); ++word) {
    const Cell first = first_cell.back();
    for (; index < cursors[word]; ++index) {
      Cell* cell = grids_.data() + occurrences[index].grid_row;
      for (Word target_word : occurrences[index].target) {
        if (last_cell_end[target_word] <= first) {
          cell_target.push_back(target_word);
          last_cell_end[target_word] = static_cast<Cell>(cell_target.size());
        }
        *cell++ = last_cell_end[target_word] - 1;
      }
    }
    first_cell.push_back(static_cast<Cell>(cell_target.size()));
  }
}

}  // namespace corpick::alignment
