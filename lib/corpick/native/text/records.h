// Splits decoded text into lines, and lines into columns.
#pragma once

#include "common/strings.h"

namespace corpick::text {

// The placeholder for undecodable bytes in decoded text. It never occurs in UTF-8.
constexpr char kUndecodedByte = '\xFF';

struct Lines {
  StringsBuilder text;  // without line ends, and with U+FFFD for each kUndecodedByte
  std::vector<uint8_t> undecodable;
  std::vector<uint8_t> too_long;
  size_t valid_non_ascii_count = 0;  // lines that confirm the encoding
};

// Only LF and CRLF end a line. A line longer than `max_line_bytes` is truncated to at most
// `truncated_bytes`.
Lines split_lines(std::string_view block, size_t max_line_bytes, size_t truncated_bytes);

// The zero-based indices of the source and target columns, and the maximum number of filled
// columns.
struct ColumnLayout {
  size_t source;
  size_t target;
  size_t column_count;
};

struct ColumnPair {
  StringsBuilder source;
  StringsBuilder target;
  std::vector<uint8_t> malformed;  // such a row is split at its first tab, so no text is lost
};

ColumnPair split_columns(const Strings& lines, ColumnLayout layout);

// Whether `text` contains only separators, and so no token.
bool is_blank(std::string_view text);

}  // namespace corpick::text
