#include "text/identity.h"

#include <stdexcept>
#include <string>

#include "text/murmur.h"
#include "text/unicode.h"

namespace corpick::text {
namespace {

constexpr auto kAlphanumericTable = make_ascii_table(
    [](char32_t c) -> char { return is_ascii_alphanumeric(c) ? to_ascii_lower(c) : 0; });

// Whether collapsing would change nothing. Written without branches, so that it is vectorised.
bool is_collapsed(std::string_view text) {
  if (text.empty()) return true;
  // Every non-ASCII space starts with the byte 0xC2, or 0xE1 to 0xE3.
  const auto may_be_space = [](uint8_t byte) {
    return (byte < ' ') | (byte == 0xC2) | (static_cast<uint8_t>(byte - 0xE1) < 3);
  };
  uint8_t needs_collapsing =
      may_be_space(text.front()) | (text.front() == ' ') | (text.back() == ' ');
  for (size_t offset = 1; offset < text.size(); ++offset) {
    needs_collapsing |=
        may_be_space(text[offset]) | ((text[offset] == ' ') & (text[offset - 1] == ' '));
  }
  return !needs_collapsing;
}

void append_collapsed(std::string_view text, std::string& out) {
  if (is_collapsed(text)) {
    out += text;
    return;
  }
  const size_t initial_size = out.size();
  size_t word_start = 0;
  const auto end_word = [&](size_t end) {
    if (end == word_start) return;
    if (out.size() > initial_size) out += ' ';
    out += text.substr(word_start, end - word_start);
  };
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    if (!is_space(decode_character(text, offset))) continue;
    end_word(start);
    word_start = offset;
  }
  end_word(text.size());
}

void append_hex(const Digest& digest, StringsBuilder& out) {
  char digits[32];
  for (size_t offset = 0; offset < 16; ++offset) {
    const uint8_t byte = digest[offset / 8] >> 8 * (offset % 8);
    digits[2 * offset] = "0123456789abcdef"[byte >> 4];
    digits[2 * offset + 1] = "0123456789abcdef"[byte & 15];
  }
  out.append({digits, sizeof digits});
}

// Case folding: lower case, with letters that share an upper-case form merged.
char* write_folded(char32_t character, char* out) {
  const char32_t lower = to_lower(character);
  if (lower == U'ß') return encode_character('s', encode_character('s', out));
  if (lower == U'ı') return encode_character('i', out);  // Turkish lowers I to this
  return encode_character(lower == U'ς' ? U'σ' : lower, out);
}

char* write_letters(std::string_view text, CharacterSet ignored, char* out) {
  const char* const start = out;
  for (size_t offset = 0; offset < text.size();) {
    const auto byte = static_cast<uint8_t>(text[offset]);
    if (byte >= 0x80) {
      const char32_t character = decode_character(text, offset);
      // The lower case of İ is i with a combining dot, but in Turkish it is i alone.
      if (character == 0x307 && out > start && out[-1] == 'i') continue;
      if (!ignored.contains(character)) out = write_folded(character, out);
    } else if (byte == '&') {
      unescape_entity(text, ++offset);
    } else {
      const char letter = kAlphanumericTable[byte];
      *out = letter;
      out += letter != 0;
      ++offset;
    }
  }
  return out;
}

char* write_visible(std::string_view text, char* out) {
  for (size_t offset = 0; offset < text.size();) {
    const char32_t character = decode_character(text, offset);
    if (is_separator(character)) continue;
    out = encode_character(character == '&' ? unescape_entity(text, offset) : character, out);
  }
  return out;
}

}  // namespace

StringsBuilder compute_pair_ids(const Strings& sources, const Strings& targets) {
  if (sources.size() != targets.size()) {
    throw std::invalid_argument("sources and targets differ in length");
  }
  StringsBuilder ids;
  ids.data.reserve(32 * sources.size());
  std::string pair;
  for (size_t row = 0; row < sources.size(); ++row) {
    pair.clear();
    append_collapsed(sources[row], pair);
    pair += '\t';
    append_collapsed(targets[row], pair);
    append_hex(murmur::compute_digest(pair), ids);
    ids.end_string();
  }
  return ids;
}

std::vector<int64_t> compute_leak_keys(const Strings& sentences, CharacterSet ignored) {
  std::vector<int64_t> keys(sentences.size());
  std::string buffer;
  for (size_t row = 0; row < sentences.size(); ++row) {
    const size_t max_bytes = 4 * sentences[row].size() + 1;
    if (buffer.size() < max_bytes) buffer.resize(max_bytes);
    char* const start = buffer.data();
    char* end = write_letters(sentences[row], ignored, start);
    if (end == start) end = write_visible(sentences[row], start);
    keys[row] =
        static_cast<int64_t>(murmur::compute_digest({start, static_cast<size_t>(end - start)})[0]);
  }
  return keys;
}

}  // namespace corpick::text
