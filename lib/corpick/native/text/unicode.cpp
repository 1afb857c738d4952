#include "text/unicode.h"

#include <Python.h>

#include <algorithm>
#include <utility>

namespace corpick::text {
namespace {

// Characters that neither combine, decompose in NFC nor change case by context: Latin but for the
// dotted capital I, Cyrillic, punctuation, kana, Han, Hangul syllables, wide forms and emoji.
constexpr std::pair<char32_t, char32_t> kStableRanges[] = {
    {0x0000, 0x012F}, {0x0131, 0x02FF}, {0x0400, 0x0482},  {0x1E00, 0x1EFF}, {0x2002, 0x20CF},
    {0x2100, 0x2125}, {0x3000, 0x3029}, {0x3041, 0x3096},  {0x309B, 0x30FF}, {0x4E00, 0x9FFF},
    {0xAC00, 0xD7A3}, {0xFF00, 0xFFFD}, {0x1F300, 0x1FAFF}};

// 13a replaces one entity after another, so it unescapes the first two twice.
constexpr std::pair<std::string_view, char> kEntities[] = {
    {"amp;lt;", '<'}, {"amp;gt;", '>'}, {"amp;", '&'}, {"lt;", '<'}, {"gt;", '>'}, {"quot;", '"'}};

bool is_stable(char32_t character) {
  for (const auto& [first, last] : kStableRanges) {
    if (character <= last) return character >= first;
  }
  return false;
}

}  // namespace

// A look-up in a constant table, which needs no GIL.
char32_t to_lower(char32_t character) { return Py_UNICODE_TOLOWER(character); }

char unescape_entity(std::string_view text, size_t& offset) {
  const auto equals_ignoring_case = [](char expected, char actual) {
    return expected == to_ascii_lower(actual);
  };
  for (const auto& [name, character] : kEntities) {
    const std::string_view actual = text.substr(offset, name.size());
    if (std::ranges::equal(name, actual, equals_ignoring_case)) {
      offset += name.size();
      return character;
    }
  }
  return '&';
}

bool needs_normalisation(std::string_view text) {
  uint8_t max_byte = 0;
  for (const char byte : text) max_byte = std::max(max_byte, static_cast<uint8_t>(byte));
  if (max_byte < 0xC4) return false;  // Latin-1 only
  for (size_t offset = 0; offset < text.size();) {
    if (!is_stable(decode_character(text, offset))) return true;
  }
  return false;
}

}  // namespace corpick::text
