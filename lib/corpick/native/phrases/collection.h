// The first pass over a corpus: collects its translations of the phrases of a text.
#pragma once

#include <optional>

#include "common/key_index.h"
#include "phrases/extraction.h"

namespace corpick {

// Finds the spans of a sentence in a set of phrases.
class SpanIds {
 public:
  void assign(const TokenSequence& words, const KeyIndex& phrases) {
    ids_.resize(words.size());
    for (int first = 0; first < words.size(); ++first) {
      Hash hash = 0;
      for (int size = 0; size < std::min(kMaxPhraseLength, words.size() - first); ++size) {
        hash = extend_hash(hash, words.hashes[first + size]);
        ids_[first][size] = phrases.find(hash);
      }
    }
  }
  uint32_t operator[](Span span) const { return ids_[span.first][span.size() - 1]; }

 private:
  std::vector<std::array<uint32_t, kMaxPhraseLength>> ids_;
};

struct PhrasePairs {
  StringsBuilder source, target;
  std::vector<int64_t> count;
};

inline KeyIndex index_phrases(Strings text) {
  KeyIndex phrases;
  TokenSequence words;
  for (size_t row = 0; row < text.size(); ++row) {
    words.assign(text[row]);
    for (int first = 0; first < words.size(); ++first) {
      for (int last = first; last < std::min(first + kMaxPhraseLength, words.size()); ++last) {
        phrases.insert(words.hash({first, last}));
      }
    }
  }
  return phrases;
}

// Each distinct phrase pair of the corpus, with its count. If `text` is given, only those whose
// source side occurs in it.
inline PhrasePairs collect_phrase_pairs(std::optional<Strings> text, const AlignedCorpus& corpus) {
  const KeyIndex text_phrases = text ? index_phrases(*text) : KeyIndex();
  PhrasePairs phrase_pairs;
  KeyIndex pair_ids;
  AlignedPair pair;
  SpanIds source_ids;
  for (size_t row = 0; row < corpus.source.size(); ++row) {
    pair.assign(corpus, row);
    source_ids.assign(pair.source, text_phrases);
    pair.for_each_target_phrase([&](Span e, Hash target_hash, Span minimal_span) {
      pair.for_each_source_phrase(minimal_span, [&](Span f) {
        if (text && source_ids[f] == KeyIndex::kAbsent) return;
        const Hash source = text ? source_ids[f] : pair.source.hash(f);
        const uint32_t id = pair_ids.insert(extend_hash(target_hash, source));
        if (id == phrase_pairs.count.size()) {
          phrase_pairs.source.append(pair.source.text(f));
          phrase_pairs.source.end_string();
          phrase_pairs.target.append(pair.target.text(e));
          phrase_pairs.target.end_string();
          phrase_pairs.count.push_back(0);
        }
        ++phrase_pairs.count[id];
      });
    });
  }
  return phrase_pairs;
}

}  // namespace corpick
