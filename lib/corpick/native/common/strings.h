// Columns of strings in Arrow's layout, and the words in them.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <vector>

namespace corpick {

// A non-owning view of a string column.
struct Strings {
  const char* data = nullptr;
  const int64_t* offsets = nullptr;
  size_t row_count = 0;

  size_t size() const { return row_count; }
  size_t byte_count() const { return offsets[row_count] - offsets[0]; }
  std::string_view operator[](size_t row) const {
    return {data + offsets[row], static_cast<size_t>(offsets[row + 1] - offsets[row])};
  }
};

// Builds a string column: append() the parts of each string, then call end_string().
struct StringsBuilder {
  std::vector<uint8_t> data;
  std::vector<int64_t> offsets{0};

  void append(std::string_view substring) {
    data.insert(data.end(), substring.begin(), substring.end());
  }
  void append(char byte) { data.push_back(static_cast<uint8_t>(byte)); }
  void end_string() { offsets.push_back(static_cast<int64_t>(data.size())); }
};

// Calls visit(word) for each space-separated word of `line`.
void for_each_word(std::string_view line, std::invocable<std::string_view> auto&& visit) {
  size_t start = 0;
  for (size_t end = 0; end <= line.size(); ++end) {
    if (end < line.size() && line[end] != ' ') continue;
    if (end > start) visit(std::string_view(line.data() + start, end - start));
    start = end + 1;
  }
}

}  // namespace corpick
