#include "ngrams/arpa.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <stdexcept>

namespace corpick::ngrams {
namespace {

constexpr size_t kMaxNumberBytes = 16;  // The longest float is like -1.17549435e-38.

// The words of the rows, a column for each position in the n-gram. Looking up a column at a time
// lets the cache misses overlap.
std::vector<std::string_view> look_up_words(const Model& model, size_t level, size_t first,
                                            size_t row_count) {
  std::vector<Row> rows(row_count);
  std::ranges::iota(rows, first);
  std::vector<std::string_view> words((level + 1) * row_count);
  for (size_t position = level + 1; position-- > 0;) {
    const OrderView& order = model.orders[position];
    for (size_t index = 0; index < row_count; ++index) {
      const std::string_view word = model.vocabulary[order.word[rows[index]]];
      __builtin_prefetch(word.data());
      words[position * row_count + index] = word;
      rows[index] = order.context[rows[index]];
    }
  }
  return words;
}

char* write_field(char* out, float number) {
  return std::to_chars(out, out + kMaxNumberBytes, number).ptr;
}

char* write_field(char* out, std::string_view word) { return std::ranges::copy(word, out).out; }

}  // namespace

std::vector<uint8_t> format_arpa_entries(const Model& model, size_t level, size_t first,
                                         size_t end) {
  const OrderView& order = model.orders.at(level);
  if (first > end || end > order.size) {
    throw std::out_of_range("the row range lies outside the n-gram order");
  }
  const size_t row_count = end - first;
  const std::vector<std::string_view> words = look_up_words(model, level, first, row_count);
  size_t max_bytes = row_count * 2 * (kMaxNumberBytes + 1);
  for (std::string_view word : words) max_bytes += word.size() + 1;

  std::vector<uint8_t> text(max_bytes);
  char* const start = reinterpret_cast<char*>(text.data());
  char* out = start;
  for (size_t index = 0; index < row_count; ++index) {
    out = write_field(out, order.log_probability[first + index]);
    for (size_t position = 0; position <= level; ++position) {
      *out++ = position == 0 ? '\t' : ' ';
      out = write_field(out, words[position * row_count + index]);
    }
    if (level + 1 < model.orders.size()) {
      *out++ = '\t';
      out = write_field(out, order.log_backoff[first + index]);
    }
    *out++ = '\n';
  }
  text.resize(out - start);
  return text;
}

}  // namespace corpick::ngrams
