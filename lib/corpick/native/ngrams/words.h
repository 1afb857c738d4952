// Word counting, and encoding of text as word ids.
#pragma once

#include "ngrams/model.h"

namespace corpick::ngrams {

// The number of words in each line.
std::vector<uint32_t> count_line_words(Strings lines);

// The words that occur at least `min_count` times, in no particular order.
StringsBuilder find_frequent_words(Strings lines, size_t min_count);

// Each line as <s>, its words, </s>. Out-of-vocabulary words, and tokens spelt like a reserved
// word, become <unk>.
std::vector<Word> encode_lines(Strings lines, Strings vocabulary);

}  // namespace corpick::ngrams
