#include "alignment/evidence.h"

#include <algorithm>

#include "alignment/diagonal.h"

namespace corpick::alignment {
namespace {

// Lower than the aligner's tension, since a translation far from the diagonal is still a
// translation.
constexpr float kEvidenceTension = 3;

// A token's leave-one-out statistics, and its running sums.
struct Token {
  Hash stem;
  float sentence_count;  // occurrences in its own sentence
  float other_pair_count;
  float inverse_link_count;
  float unigram;
  float probability = 0;
  float weight = 0;
  bool same_stem = false;

  void accumulate_link(const Token& other, float count, float diagonal) {
    probability += diagonal * count * other.inverse_link_count;
    weight += diagonal;
    same_stem |= stem == other.stem;
  }
};

std::vector<Token> subtract_own_counts(const Corpus& corpus, const WordCounts& counts, size_t row) {
  const Sentence sentence = corpus[row];
  std::vector<Token> tokens;
  tokens.reserve(sentence.size());
  for (Word word : sentence) {
    const float sentence_count = std::ranges::count(sentence, word);
    const float other_pair_count = counts.occurrences[word] - sentence_count;
    const float links = counts.links[word] * other_pair_count / counts.occurrences[word];
    tokens.push_back({.stem = corpus.hashes[word],
                      .sentence_count = sentence_count,
                      .other_pair_count = other_pair_count,
                      .inverse_link_count = 1 / (links + 1),
                      .unigram = (other_pair_count + 1) / counts.token_count});
  }
  return tokens;
}

void write_evidence(const std::vector<Token>& tokens, size_t index, Evidence& evidence) {
  for (const Token& token : tokens) {
    evidence.other_pair_count[index] = token.other_pair_count;
    evidence.ratio[index] = token.probability / token.weight / token.unigram;
    evidence.same_stem[index++] = token.same_stem;
  }
}

}  // namespace

Evidence::Evidence(const Corpus& corpus)
    : other_pair_count(corpus.tokens.size()),
      ratio(corpus.tokens.size()),
      same_stem(corpus.tokens.size()) {
  for (size_t row = 0; row + 1 < corpus.starts.size(); ++row) lengths.push_back(corpus[row].size());
}

// A stored model does not record one sentence pair's contribution to a count. Its upper bound is
// subtracted instead, so a pair is never evidence for itself.
PairedEvidence compute_evidence(const Bitext& bitext, const Counts& counts, size_t thread_count) {
  PairedEvidence evidence{Evidence(bitext.source), Evidence(bitext.target)};
  const DiagonalPrior diagonal(kEvidenceTension);
  for_each_pair(bitext, thread_count, [&](size_t row, size_t) {
    std::vector<Token> source = subtract_own_counts(bitext.source, counts.source, row);
    std::vector<Token> target = subtract_own_counts(bitext.target, counts.target, row);
    const Cell* cell = bitext.get_grid(row);
    float weights[kMaxLength];
    for (size_t i = 0; i < source.size(); ++i) {
      Token token = source[i];
      diagonal.fill_weights(i, source.size(), target.size(), weights);
      for (size_t j = 0; j < target.size(); ++j) {
        const float total = counts.cells[*cell++];
        const float held_out_count =
            total - std::min(total, (token.sentence_count + target[j].sentence_count) / 2);
        token.accumulate_link(target[j], held_out_count, weights[j]);
        target[j].accumulate_link(token, held_out_count, weights[j]);
      }
      source[i] = token;
    }
    write_evidence(source, bitext.source.starts[row], evidence.source);
    write_evidence(target, bitext.target.starts[row], evidence.target);
  });
  return evidence;
}

}  // namespace corpick::alignment
