#include "ngrams/counter.h"

#include <numeric>
#include <utility>

#include "common/parallel.h"

namespace corpick::ngrams {
namespace {

constexpr size_t kBlockPositions = 1 << 16;

class NgramCounter {
 public:
  NgramCounter(std::vector<Word> text, size_t thread_count);

  CountedOrder count_unigrams(size_t vocabulary_size);

  // Counts the order above `lower`, which must be the result of the previous call.
  CountedOrder count_next_order(const CountedOrder& lower);

 private:
  // A range of the lower order's rows, and the sort keys of their positions.
  struct Block {
    size_t first_row = 0, end_row = 0, first_position = 0, end_position = 0;
    std::vector<uint64_t> keys;  // The row at the next position, then the position.
  };

  void label_positions(const CountedOrder& order);
  void sort_block(Block& block, const CountedOrder& lower) const;
  void append_block(const Block& block, const CountedOrder& lower, CountedOrder& order,
                    size_t& position_count);

  std::vector<Row> row_by_position_;
  std::vector<uint32_t> positions_;
  std::vector<bool> ends_line_;  // For each row of the last order, whether it ends in </s>.
  size_t thread_count_;
};

NgramCounter::NgramCounter(std::vector<Word> text, size_t thread_count)
    : row_by_position_(std::move(text)),
      positions_(row_by_position_.size()),
      thread_count_(std::max<size_t>(thread_count, 1)) {}

CountedOrder NgramCounter::count_unigrams(size_t vocabulary_size) {
  CountedOrder order;
  order.context.resize(vocabulary_size);
  order.count.resize(vocabulary_size);
  for (Word word : row_by_position_) ++order.count[word];

  std::vector<uint32_t> cursor(vocabulary_size);
  std::partial_sum(order.count.begin(), order.count.end() - 1, cursor.begin() + 1);
  for (uint32_t index = 0; index < row_by_position_.size(); ++index) {
    positions_[cursor[row_by_position_[index]]++] = index;
  }
  ends_line_.resize(vocabulary_size);
  ends_line_[kEnd] = true;
  row_by_position_.push_back(kEnd);  // A sentinel, so that the last position has a successor.
  return order;
}

CountedOrder NgramCounter::count_next_order(const CountedOrder& lower) {
  label_positions(lower);
  CountedOrder order;
  for (auto* column : {&order.context, &order.suffix, &order.count}) {
    column->reserve(positions_.size());
  }
  std::vector<Block> blocks(thread_count_);
  size_t row = 0, position = 0, position_count = 0;
  while (row < lower.size()) {
    for (Block& block : blocks) {
      block.first_row = row;
      block.first_position = position;
      while (row < lower.size() && position < block.first_position + kBlockPositions) {
        position += lower.count[row++];
      }
      block.end_row = row;
      block.end_position = position;
    }
    parallel_for(blocks.size(), thread_count_,
                 [&](size_t index, size_t) { sort_block(blocks[index], lower); });
    for (const Block& block : blocks) append_block(block, lower, order, position_count);
  }
  positions_.resize(position_count);
  std::vector<bool> ends_line(order.size());
  for (size_t index = 0; index < order.size(); ++index) {
    ends_line[index] = ends_line_[order.suffix[index]];
  }
  ends_line_ = std::move(ends_line);
  return order;
}

void NgramCounter::label_positions(const CountedOrder& order) {
  const uint32_t* position = positions_.data();
  for (Row row = 0; row < order.size(); ++row) {
    for (uint32_t remaining = order.count[row]; remaining > 0; --remaining) {
      row_by_position_[*position++] = row;
    }
  }
}

void NgramCounter::sort_block(Block& block, const CountedOrder& lower) const {
  block.keys.resize(block.end_position - block.first_position);
  for (size_t index = 0; index < block.keys.size(); ++index) {
    const uint32_t position = positions_[block.first_position + index];
    block.keys[index] = uint64_t{row_by_position_[position + 1]} << 32 | position;
  }
  auto first = block.keys.begin();
  for (size_t row = block.first_row; row < block.end_row; first += lower.count[row++]) {
    if (lower.count[row] == 1 || ends_line_[row]) continue;
    std::sort(first, first + lower.count[row], [](auto a, auto b) { return a >> 32 < b >> 32; });
  }
}

void NgramCounter::append_block(const Block& block, const CountedOrder& lower, CountedOrder& order,
                                size_t& position_count) {
  const uint64_t* keys = block.keys.data();
  for (size_t row = block.first_row; row < block.end_row; keys += lower.count[row++]) {
    if (ends_line_[row]) continue;
    for (size_t index = 0; index < lower.count[row]; ++index) {
      const Row suffix = keys[index] >> 32;
      if (index == 0 || suffix != order.suffix.back()) {
        order.context.push_back(row);
        order.suffix.push_back(suffix);
        order.count.push_back(0);
      }
      ++order.count.back();
      positions_[position_count++] = static_cast<uint32_t>(keys[index]);
    }
  }
}

}  // namespace

std::vector<CountedOrder> count_ngrams(std::vector<Word> text, size_t vocabulary_size,
                                       size_t order_count, size_t thread_count) {
  NgramCounter counter(std::move(text), thread_count);
  std::vector<CountedOrder> counted;
  counted.push_back(counter.count_unigrams(vocabulary_size));
  while (counted.size() < order_count) counted.push_back(counter.count_next_order(counted.back()));
  return counted;
}

}  // namespace corpick::ngrams
