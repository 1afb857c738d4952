// A parallel corpus as word ids, with an id for each source and target word that co-occur.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "common/hash.h"
#include "common/parallel.h"
#include "common/strings.h"

namespace corpick::alignment {

// A link stores a position in one byte.
constexpr size_t kMaxLength = 255;

template <typename T>
using ConstSpan = std::span<const T>;

using Word = uint32_t;
using Sentence = ConstSpan<Word>;

// The sentences of one language. Words are stems, numbered in the order of their first appearance.
struct Corpus {
  explicit Corpus(const Strings& lines);

  Sentence operator[](size_t row) const {
    return {tokens.data() + starts[row], starts[row + 1] - starts[row]};
  }
  size_t vocabulary_size() const { return hashes.size(); }

  std::vector<Word> tokens;
  std::vector<size_t> starts{0};
  std::vector<Hash> hashes;  // indexed by word
};

// The id of a source word and a target word that share a sentence pair. EM uses these ids as array
// indices, and so needs no hash table.
using Cell = uint32_t;

class Bitext {
 public:
  Bitext(const Strings& source_lines, const Strings& target_lines);

  size_t size() const { return grid_starts_.size() - 1; }
  Hash hash_pair(size_t row) const;

  // A pair's cells: a row for each source position, a column for each target position.
  const Cell* get_grid(size_t row) const { return grids_.data() + grid_starts_[row]; }

  Corpus source;
  Corpus target;
  std::vector<Cell> first_cell{0};  // indexed by source word, whose cells are consecutive
  std::vector<Word> cell_target;

 private:
  void assign_cell_ids();

  std::vector<size_t> grid_starts_{0};
  std::vector<Cell> grids_;
};

// Calls task(row, thread_index) for each pair that has words on both sides.
template <typename Task>
void for_each_pair(const Bitext& bitext, size_t thread_count, Task&& task) {
  constexpr size_t kBlockSize = 128;
  for_each_block(bitext.size(), kBlockSize, thread_count,
                 [&](size_t first, size_t end, size_t thread_index) {
                   for (size_t row = first; row < end; ++row) {
                     if (!bitext.source[row].empty() && !bitext.target[row].empty()) {
                       task(row, thread_index);
                     }
                   }
                 });
}

}  // namespace corpick::alignment
