#include "near_duplicates/words.h"

#include <algorithm>

#include "text/unicode.h"

namespace corpick::near_duplicates {
namespace {

constexpr size_t kMaxWordSize = 6, kWideSize = 3, kMaxTagLength = 300;
constexpr char32_t kFirstRareIdeograph = 0x20000;

bool is_ascii_letter(char c) { return text::is_ascii_alphanumeric(c) && !text::is_digit(c); }

// The offset after a tag whose "<" precedes `offset`, or else `offset`. A tag has one name and
// optional attributes: "<Press any key>" is text.
size_t skip_tag(std::string_view text, size_t offset) {
  const std::string_view remainder = text.substr(offset, kMaxTagLength);
  const size_t end = remainder.find_first_of("<>"), name_start = remainder.find_first_not_of(" /");
  if (end == remainder.npos || remainder[end] == '<' || !is_ascii_letter(remainder[name_start])) {
    return offset;
  }
  const bool has_no_attributes =
      remainder.find_first_not_of(" /", remainder.find_first_of(" />", name_start)) == end;
  return has_no_attributes || remainder.find('=') < end ? offset + end + 1 : offset;
}

// The offset after an alphabetic list marker such as "b)" or "(iv)", or else 0.
size_t skip_list_marker(std::string_view text) {
  const size_t start = text.find_first_not_of("( ");
  if (start == text.npos || !is_ascii_letter(text[start])) return 0;
  const size_t numeral_end = text.find_first_not_of("ivxIVX", start);
  const size_t end = text.find_first_not_of(' ', std::max(start + 1, numeral_end));
  return end != text.npos && (text[end] == ')' || text.substr(end, 2) == ". ") ? end + 1 : 0;
}

class WordWriter {
 public:
  explicit WordWriter(std::vector<Word>& words) : words_(words) {}

  void add_character(char32_t character, size_t size = 1) {
    hash_ = (hash_ + character) * 0x9e3779b97f4a7c15ULL;
    size_ += size;
  }

  void mark_uppercase() { is_capitalised_ |= size_ == 0; }

  void end_word() {
    if (size_ == 0) return;
    const auto size = static_cast<uint8_t>(std::min(size_, kMaxWordSize));
    words_.emplace_back() = {static_cast<uint32_t>(hash_ >> 32), size, is_capitalised_,
                             after_boundary_};
    hash_ = size_ = 0;
    is_capitalised_ = after_boundary_ = false;
  }

  void add_word(char32_t character, size_t size) {
    end_word();
    add_character(character, size);
    end_word();
  }

  void end_sentence() {
    end_word();
    after_boundary_ = true;
  }

 private:
  std::vector<Word>& words_;
  Hash hash_ = 0;
  size_t size_ = 0;
  bool is_capitalised_ = false, after_boundary_ = false;
};

}  // namespace

void append_words(std::string_view text, const CharacterEntry* character_table,
                  std::vector<Word>& words) {
  WordWriter writer(words);
  for (size_t offset = skip_list_marker(text); offset < text.size();) {
    const auto byte = static_cast<uint8_t>(text[offset]);
    const char32_t character =
        byte < 0x80 ? (++offset, byte) : text::decode_character(text, offset);
    if (character >= kCharacterTableSize) {
      character >= kFirstRareIdeograph ? writer.add_word(character, kWideSize) : writer.end_word();
      continue;
    }
    const CharacterEntry entry = character_table[character];
    if (entry.kind == CharacterEntry::kLowercase || entry.kind == CharacterEntry::kUppercase) {
      if (entry.kind == CharacterEntry::kUppercase) writer.mark_uppercase();
      writer.add_character(entry.folded);
      if (character == U'ß' || character == U'ẞ') writer.add_character('s');
      // Fast path: lower-case ASCII letters need no table look-up.
      while (offset < text.size() && text[offset] >= 'a' && text[offset] <= 'z')
        writer.add_character(text[offset++]);
      if (offset < text.size() && text[offset] == ' ') writer.end_word(), ++offset;
    } else if (character == '@' && text.substr(offset, 2) == "@ ") {
      offset += 2;  // subword-nmt's separator between subwords
    } else if (entry.kind == CharacterEntry::kSeparator) {
      writer.end_word();
      if (character == '<') offset = skip_tag(text, offset);
    } else if (entry.kind == CharacterEntry::kSentenceBoundary) {
      writer.end_sentence();
    } else if (entry.kind != CharacterEntry::kIgnored) {
      writer.add_word(entry.folded, entry.kind == CharacterEntry::kWideWord ? kWideSize : 1);
    }
  }
  writer.end_word();
}

}  // namespace corpick::near_duplicates
