#include "decoder/lexicon.h"

#include <algorithm>
#include <stdexcept>

#include "common/key_index.h"

namespace corpick::decoder {
namespace {

class LexiconBuilder {
 public:
  LexiconBuilder(Lexicon& lexicon, Strings vocabulary, Strings sources, Strings targets)
      : lexicon_(lexicon), target_column_(targets), vocabulary_(vocabulary.size()) {
    // The reserved words are excluded: a token that is spelt like one is ordinary text.
    for (Word word = kFirstOrdinaryWord; word < vocabulary.size(); ++word) {
      if (vocabulary_.insert(hash_bytes(vocabulary[word])) == words_.size()) words_.push_back(word);
    }
    for (uint32_t row = 0; row < sources.size(); ++row) {
      if (row == 0 || sources[row] != sources[row - 1]) start_row_range(sources[row], row);
      ++row_ranges_.back().row_count;
    }
  }

  void add_sentence(std::string_view sentence) {
    std::vector<std::string_view> tokens;
    for_each_word(sentence, [&](std::string_view token) { tokens.push_back(token); });
    for (size_t start = 0; start < tokens.size(); ++start) {
      const size_t max_length = std::min(lexicon_.max_source_length, tokens.size() - start);
      Hash hash = 0;
      for (uint32_t length = 1; length <= max_length; ++length) {
        hash = extend_hash(hash, hash_bytes(tokens[start + length - 1]));
        if (length == 1 && phrases_.insert(hash) == row_ranges_.size()) row_ranges_.emplace_back();
        const uint32_t range = phrases_.find(hash);
        if (range != KeyIndex::kAbsent) add_match(row_ranges_[range], length, tokens[start]);
      }
      lexicon_.first_match.push_back(lexicon_.matches.size());
    }
    lexicon_.first_position.push_back(lexicon_.first_match.size() - 1);
  }

 private:
  // The rows of one source phrase, and its id in the lexicon once a sentence matches it.
  struct RowRange {
    uint32_t first_row = 0, row_count = 0, source = KeyIndex::kAbsent;
  };

  void start_row_range(std::string_view phrase, uint32_t row) {
    Hash hash = 0;
    size_t length = 0;
    for_each_word(phrase, [&](std::string_view token) {
      hash = extend_hash(hash, hash_bytes(token));
      ++length;
    });
    if (phrases_.insert(hash) != row_ranges_.size()) {
      throw std::invalid_argument("the rows of a source phrase must be adjacent");
    }
    row_ranges_.push_back({row});
    lexicon_.max_source_length = std::max(lexicon_.max_source_length, length);
  }

  void add_match(RowRange& range, uint32_t length, std::string_view first_token) {
    if (range.source == KeyIndex::kAbsent) {
      range.source = static_cast<uint32_t>(lexicon_.sources.size());
      const auto first_target = static_cast<uint32_t>(lexicon_.targets.size());
      lexicon_.sources.push_back({range.first_row, range.row_count, first_target, length});
      for (uint32_t row = 0; row < range.row_count; ++row) {
        add_target(target_column_[range.first_row + row]);
      }
      if (length == 1) add_target(first_token);
    }
    lexicon_.matches.push_back(range.source);
  }

  void add_target(std::string_view text) {
    constexpr Hash kBase = 0x9e3779b97f4a7c15ULL;
    TargetPhrase target{static_cast<uint32_t>(lexicon_.words.size()), 0, 0, kNoHistory};
    StringHash string_hash;
    for_each_word(text, [&](std::string_view token) {
      const Hash hash = hash_bytes(token);
      const uint32_t vocabulary_id = vocabulary_.find(hash);
      lexicon_.words.push_back(
          {vocabulary_id == KeyIndex::kAbsent ? kUnknown : words_[vocabulary_id], kNoHistory, 0});
      string_hash = {string_hash.hash * kBase + hash, string_hash.shift * kBase};
      if (target.length++ > 0) lexicon_.texts.append(' ');
      lexicon_.texts.append(token);
    });
    lexicon_.texts.end_string();
    lexicon_.targets.push_back(target);
    lexicon_.string_hashes.push_back(string_hash);
  }

  Lexicon& lexicon_;
  Strings target_column_;
  KeyIndex vocabulary_, phrases_;
  std::vector<Word> words_;           // Indexed by id in `vocabulary_`.
  std::vector<RowRange> row_ranges_;  // Indexed by id in `phrases_`.
};

}  // namespace

Lexicon::Lexicon(Strings vocabulary, Strings source_column, Strings target_column,
                 Strings sentences)
    : row_count(source_column.size()) {
  require(target_column.size() == row_count, "each source phrase requires one target phrase");
  LexiconBuilder builder(*this, vocabulary, source_column, target_column);
  for (size_t row = 0; row < sentences.size(); ++row) builder.add_sentence(sentences[row]);
}

std::vector<SentenceSet> Lexicon::find_sentences_by_word(size_t vocabulary_size) const {
  std::vector<SentenceSet> by_source(sources.size()), by_word(vocabulary_size);
  for (size_t sentence = 0; sentence < sentence_count(); ++sentence) {
    const size_t end = first_match[first_position[sentence + 1]];
    for (size_t match = first_match[first_position[sentence]]; match < end; ++match) {
      by_source[matches[match]].set(sentence % SentenceSet().size());
    }
  }
  size_t end = words.size();
  for (size_t source = sources.size(); source-- > 0;) {
    const size_t start = targets[sources[source].first_target].offset;
    for (size_t index = start; index < end; ++index) {
      by_word[words[index].word] |= by_source[source];
    }
    end = start;
  }
  by_word[kBegin].set();
  by_word[kEnd].set();
  return by_word;
}

void Lexicon::score_targets(const LanguageModel& model) {
  for (TargetPhrase& target : targets) {
    TargetWord* const first = words.data() + target.offset;
    for (TargetWord* word = first; word != first + target.length; ++word) {
      const WordScore word_score = model.score_word(target.state, word->word);
      target.log_probability += word_score.log_probability;
      word->state = target.state = word_score.state;
      for (TargetWord* previous_word = first; previous_word != word; ++previous_word) {
        previous_word->suffix_log_probability += word_score.log_probability;
      }
    }
  }
}

}  // namespace corpick::decoder
