#include "text/records.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "text/unicode.h"

namespace corpick::text {
namespace {

// The text before the first `separator`, and the text after it.
std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator) {
  const size_t offset = text.find(separator);
  return {text.substr(0, offset), text.substr(offset == text.npos ? text.size() : offset + 1)};
}

std::string_view truncate_utf8(std::string_view text, size_t byte_count) {
  while (byte_count > 0 && byte_count < text.size() && (text[byte_count] & 0xC0) == 0x80)
    --byte_count;
  return text.substr(0, byte_count);
}

void append_repaired(std::string_view line, StringsBuilder& out) {
  for (size_t offset; (offset = line.find(kUndecodedByte)) != line.npos;
       line.remove_prefix(offset + 1)) {
    out.append(line.substr(0, offset));
    out.append("\xEF\xBF\xBD");
  }
  out.append(line);
}

// The row's two sides, unless it lacks one of their columns or has text past the last column.
std::optional<std::pair<std::string_view, std::string_view>> extract_sides(std::string_view line,
                                                                           ColumnLayout layout) {
  std::string_view source, target;
  size_t column = 0;
  for (size_t start = 0; start <= line.size(); ++column) {
    const std::string_view cell = split_once(line.substr(start), '\t').first;
    if (column == layout.source) source = cell;
    if (column == layout.target) target = cell;
    if (column >= layout.column_count && !is_blank(cell)) return std::nullopt;
    start += cell.size() + 1;
  }
  if (column <= std::max(layout.source, layout.target) && !is_blank(line)) return std::nullopt;
  return std::pair(source, target);
}

}  // namespace

Lines split_lines(std::string_view block, size_t max_line_bytes, size_t truncated_bytes) {
  Lines lines;
  lines.text.data.reserve(block.size());
  while (!block.empty()) {
    auto [line, remainder] = split_once(block, '\n');
    block = remainder;
    if (line.ends_with('\r')) line.remove_suffix(1);
    uint8_t max_byte = 0;
    for (const char byte : line) max_byte = std::max(max_byte, static_cast<uint8_t>(byte));
    const bool undecodable = max_byte == static_cast<uint8_t>(kUndecodedByte);
    lines.undecodable.push_back(undecodable);
    lines.too_long.push_back(line.size() > max_line_bytes);
    lines.valid_non_ascii_count += max_byte >= 0x80 && !undecodable;
    if (line.size() > max_line_bytes) line = truncate_utf8(line, truncated_bytes);
    undecodable ? append_repaired(line, lines.text) : lines.text.append(line);
    lines.text.end_string();
  }
  return lines;
}

ColumnPair split_columns(const Strings& lines, ColumnLayout layout) {
  ColumnPair sides;
  const size_t byte_count = lines.byte_count();
  sides.source.data.reserve(byte_count);
  sides.target.data.reserve(byte_count);
  for (size_t row = 0; row < lines.size(); ++row) {
    const auto extracted = extract_sides(lines[row], layout);
    const auto [source, target] = extracted ? *extracted : split_once(lines[row], '\t');
    sides.malformed.push_back(!extracted);
    sides.source.append(source);
    sides.source.end_string();
    sides.target.append(target);
    sides.target.end_string();
  }
  return sides;
}

bool is_blank(std::string_view text) {
  for (size_t offset = 0; offset < text.size();) {
    if (!is_separator(decode_character(text, offset))) return false;
  }
  return true;
}

}  // namespace corpick::text
