#include "ngrams/words.h"

#include <stdexcept>

#include "common/key_index.h"

namespace corpick::ngrams {

std::vector<uint32_t> count_line_words(Strings lines) {
  std::vector<uint32_t> lengths(lines.size());
  for (size_t row = 0; row < lines.size(); ++row) {
    const std::string_view line = lines[row];
    uint32_t words = !line.empty() && line[0] != ' ';
    for (size_t index = 1; index < line.size(); ++index) {
      words += (line[index - 1] == ' ') & (line[index] != ' ');
    }
    lengths[row] = words;
  }
  return lengths;
}

StringsBuilder find_frequent_words(Strings lines, size_t min_count) {
  KeyIndex word_ids;
  std::vector<size_t> counts;
  StringsBuilder words;
  for (size_t line = 0; line < lines.size(); ++line) {
    for_each_word(lines[line], [&](std::string_view word) {
      const uint32_t id = word_ids.insert(hash_bytes(word));
      if (id == counts.size()) counts.push_back(0);
      if (++counts[id] != std::max<size_t>(min_count, 1)) return;
      words.append(word);
      words.end_string();
    });
  }
  return words;
}

std::vector<Word> encode_lines(Strings lines, Strings vocabulary) {
  KeyIndex word_ids(vocabulary.size());
  for (size_t id = kFirstOrdinaryWord; id < vocabulary.size(); ++id) {
    word_ids.insert(hash_bytes(vocabulary[id]));
  }

  std::vector<Word> text;

  text.reserve(lines.byte_count() / 2 +
               3 * lines.size());  // An upper bound: untouched pages use no memory.
  for (size_t line = 0; line < lines.size(); ++line) {
    text.push_back(kBegin);
    for_each_word(lines[line], [&](std::string_view word) {
      const uint32_t word_id = word_ids.find(hash_bytes(word));
      text.push_back(word_id == KeyIndex::kAbsent ? kUnknown : kFirstOrdinaryWord + word_id);
    });
    text.push_back(kEnd);
  }
  if (text.size() >= kAbsent) throw std::length_error("a model takes fewer than 2^32 tokens");
  return text;
}

}  // namespace corpick::ngrams
