// The phrase pairs that match the input sentences, independent of scores and weights.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "common/hash.h"
#include "common/strings.h"
#include "decoder/language_model.h"

namespace corpick::decoder {

// A source phrase. Its targets are those of its rows and then, for a single word, the word itself.
struct SourcePhrase {
  uint32_t first_row, row_count;
  uint32_t first_target;
  uint32_t length;
};

// A word of a target phrase, with the language model's scores for the phrase out of context.
struct TargetWord {
  Word word;
  State state;                   // The language model's state after this word.
  float suffix_log_probability;  // The log probability of the words after this one.
};

struct TargetPhrase {
  uint32_t offset, length;  // Its range of `Lexicon::words`.
  float log_probability;    // Under the language model, out of context.
  State state;
};

// A polynomial hash of a word sequence, independent of its segmentation into phrases.
struct StringHash {
  Hash hash = 0, shift = 1;

  Hash append_to(Hash start) const { return start * shift + hash; }
};

struct Lexicon {
  // Throws std::invalid_argument if the rows of a source phrase are not adjacent.
  Lexicon(Strings vocabulary, Strings source_column, Strings target_column, Strings sentences);

  // For each word of the vocabulary, the sentences whose translations can contain it.
  std::vector<SentenceSet> find_sentences_by_word(size_t vocabulary_size) const;
  void score_targets(const LanguageModel& model);

  size_t sentence_count() const { return first_position.size() - 1; }
  int length(size_t sentence) const {
    return static_cast<int>(first_position[sentence + 1] - first_position[sentence]);
  }
  const TargetWord* get_words(const TargetPhrase& target) const {
    return words.data() + target.offset;
  }
  std::string_view get_text(uint32_t target) const {
    const auto* bytes = reinterpret_cast<const char*>(texts.data.data());
    return Strings{bytes, texts.offsets.data(), targets.size()}[target];
  }

  // Positions number the words of all sentences. Each has a range of `matches`: the sources that
  // start there, shortest first.
  std::vector<size_t> first_position{0}, first_match{0};
  std::vector<uint32_t> matches;
  std::vector<SourcePhrase> sources;
  std::vector<TargetPhrase> targets;
  std::vector<TargetWord> words;
  std::vector<StringHash> string_hashes;  // Indexed by target.
  StringsBuilder texts;                   // Indexed by target.
  size_t row_count = 0;
  size_t max_source_length = 1;
};

}  // namespace corpick::decoder
