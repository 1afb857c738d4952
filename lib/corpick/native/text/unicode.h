// Reading and writing UTF-8, and the classes of characters that the text loops share.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace corpick::text {

// Returns the character at `offset` and advances `offset` past it. Stays inside `text` even if it
// is not UTF-8.
inline char32_t decode_character(std::string_view text, size_t& offset) {
  const auto lead = static_cast<uint8_t>(text[offset++]);
  const size_t continuation_count = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : lead >= 0xC0 ? 1 : 0;
  if (continuation_count == 0 || offset + continuation_count > text.size()) return lead;
  char32_t character = lead & (0x3F >> continuation_count);
  for (size_t index = 0; index < continuation_count; ++index) {
    character = character << 6 | (text[offset++] & 0x3F);
  }
  return character;
}

// Writes at most four bytes, and returns the position after them.
inline char* encode_character(char32_t character, char* out) {
  constexpr uint8_t kLeadBytes[] = {0x00, 0xC0, 0xE0, 0xF0};
  int continuation_count = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  *out++ = static_cast<char>(kLeadBytes[continuation_count] | character >> 6 * continuation_count);
  while (continuation_count-- > 0)
    *out++ = static_cast<char>(0x80 | (character >> 6 * continuation_count & 0x3F));
  return out;
}

// What Python's str.split() splits on. Pair ids depend on this list, so it is frozen.
constexpr bool is_space(char32_t c) {
  return (c >= 0x09 && c <= 0x0D) || (c >= 0x1C && c <= 0x20) || c == 0x85 || c == 0xA0 ||
         c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F ||
         c == 0x205F || c == 0x3000;
}

// White space and control characters.
constexpr bool is_separator(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || is_space(c);
}

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
constexpr char to_ascii_lower(char32_t c) {
  return static_cast<char>(c >= 'A' && c <= 'Z' ? c + 32 : c);
}
constexpr bool is_ascii_alphanumeric(char32_t c) {
  return c < 0x80 && (is_digit(c) || (to_ascii_lower(c) >= 'a' && to_ascii_lower(c) <= 'z'));
}

// map_character(c) for each ASCII character, and 0 for the other bytes. A loop that looks its bytes
// up here takes no branch between one letter and the next.
template <typename Function>
constexpr std::array<char, 256> make_ascii_table(Function map_character) {
  std::array<char, 256> table{};
  for (char32_t c = 0; c < 0x80; ++c) table[c] = map_character(c);
  return table;
}

// The lower case that Python gives a character on its own.
char32_t to_lower(char32_t character);

// The character that 13a reads for the "&" before `offset`. Advances past the rest of an entity.
char unescape_entity(std::string_view text, size_t& offset);

// False only if the text is in NFC, and to_lower() on each character equals Python's str.lower().
bool needs_normalisation(std::string_view text);

}  // namespace corpick::text
