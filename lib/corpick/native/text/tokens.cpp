#include "text/tokens.h"

#include <string>
#include <utility>

#include "text/unicode.h"

namespace corpick::text {
namespace {

// The output for each byte whose handling is independent of its neighbours, else 0.
constexpr auto kContextFreeBytes = make_ascii_table([](char32_t c) -> char {
  if (is_separator(c)) return ' ';
  return is_ascii_alphanumeric(c) || c == '\'' ? to_ascii_lower(c) : 0;
});

// zh differs from 13a in three ways: the characters below are single tokens, entities stay as they
// are, and a full stop or comma at either end of the sentence has no space beside it.
enum class Scheme { k13a, kZh };

// The first range is there because sacreBLEU truncates the bounds U+20000 and U+2A6D6 to four
// digits.
constexpr std::pair<char32_t, char32_t> kZhSingleTokenRanges[] = {
    {0x2001, 0x2A6D}, {0x2E80, 0x2FDF}, {0x2FF0, 0x303F}, {0x3100, 0x312F}, {0x31A0, 0x31EF},
    {0x3200, 0x4DB5}, {0x4E00, 0x9FBB}, {0xF900, 0xFA2D}, {0xFA30, 0xFA6A}, {0xFA70, 0xFAD9},
    {0xFE10, 0xFE1F}, {0xFE30, 0xFE4F}, {0xFF00, 0xFFEF}};

bool is_zh_single_token(char32_t character) {
  for (const auto& [first, last] : kZhSingleTokenRanges) {
    if (character <= last) return character >= first;
  }
  return false;
}

// The noncharacters that replace masked values.
bool is_mask_token(char32_t character) { return character >= 0xFDD0 && character <= 0xFDEF; }

std::string_view strip_separators(std::string_view text) {
  size_t first = text.size(), end = text.size();
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    if (is_separator(decode_character(text, offset))) continue;
    if (first == text.size()) first = start;
    end = offset;
  }
  return text.substr(first, end - first);
}

// Writes tokens separated by single spaces into a buffer that the caller provides.
class LineWriter {
 public:
  explicit LineWriter(char* start) : start_(start), end_(start) {}

  void write_byte(char byte) {
    const bool is_space_byte = byte == ' ';
    *end_ = byte;
    end_ += !(is_space_byte & after_space_);
    after_space_ = is_space_byte;
  }

  void write_token(char byte) {
    write_byte(' ');
    write_byte(byte);
    write_byte(' ');
  }

  void write_code_point(char32_t character) {
    end_ = encode_character(character, end_);
    after_space_ = false;
  }

  std::string_view line() const {
    return {start_, static_cast<size_t>(end_ - start_) - (after_space_ && end_ > start_)};
  }

 private:
  char* start_;
  char* end_;
  bool after_space_ = true;
};

template <Scheme scheme>
std::string_view tokenise_line(std::string_view text, char* buffer) {
  constexpr bool is_zh = scheme == Scheme::kZh;
  if (is_zh) text = strip_separators(text);
  LineWriter writer(buffer);
  size_t last_split_end = std::string_view::npos;
  for (size_t offset = 0; offset < text.size();) {
    const char byte = text[offset];
    if (const char mapped = kContextFreeBytes[static_cast<uint8_t>(byte)]) {
      writer.write_byte(mapped);
      ++offset;
    } else if (byte & 0x80) {
      const char32_t character = decode_character(text, offset);
      const bool is_single_token =
          is_mask_token(character) || (is_zh && is_zh_single_token(character));
      if (is_single_token) writer.write_byte(' ');
      is_separator(character) ? writer.write_byte(' ')
                              : writer.write_code_point(to_lower(character));
      if (is_single_token) writer.write_byte(' ');
    } else if (byte == '.' || byte == ',') {
      // 13a's pattern "no digit, then a mark" cannot start on the mark that ended its last match.
      const bool is_split =
          offset != last_split_end && (offset == 0 ? !is_zh : !is_digit(text[offset - 1]));
      ++offset;
      if (is_split) last_split_end = offset;
      const bool is_attached = !is_split && (offset < text.size() ? is_digit(text[offset]) : is_zh);
      is_attached ? writer.write_byte(byte) : writer.write_token(byte);
    } else if (byte == '-') {
      offset > 0 && is_digit(text[offset - 1]) ? writer.write_token(byte) : writer.write_byte(byte);
      ++offset;
    } else {
      ++offset;
      writer.write_token(byte == '&' && !is_zh ? unescape_entity(text, offset) : byte);
    }
  }
  return writer.line();
}

template <Scheme scheme>
StringsBuilder tokenise_column(const Strings& sentences) {
  StringsBuilder lines;
  lines.data.reserve(sentences.byte_count() * 5 / 4);
  std::string buffer;
  for (size_t row = 0; row < sentences.size(); ++row) {
    const size_t max_bytes = 4 * sentences[row].size() + 1;
    if (buffer.size() < max_bytes) buffer.resize(max_bytes);
    lines.append(tokenise_line<scheme>(sentences[row], buffer.data()));
    lines.end_string();
  }
  return lines;
}

}  // namespace

StringsBuilder tokenise_13a(const Strings& sentences) {
  return tokenise_column<Scheme::k13a>(sentences);
}

StringsBuilder tokenise_zh(const Strings& sentences) {
  return tokenise_column<Scheme::kZh>(sentences);
}

int32_t count_tokens(std::string_view line) {
  int32_t count = !line.empty();
  for (const char byte : line) count += byte == ' ';
  return count;
}

}  // namespace corpick::text
