#include "tuning/bleu.h"

#include <algorithm>
#include <array>
#include <span>

#include "common/hash.h"
#include "common/key_index.h"

namespace corpick::tuning {
namespace {

// Calls visit(n - 1, hash) for each n-gram of the line, and returns its number of words.
template <typename Visitor>
size_t for_each_ngram(std::string_view line, Visitor&& visit) {
  std::array<Hash, kMaxOrder> suffix_hashes{};
  size_t length = 0;
  for_each_word(line, [&](std::string_view word) {
    const Hash last = hash_bytes(word);
    for (size_t order = std::min(++length, kMaxOrder); order-- > 0;) {
      suffix_hashes[order] = extend_hash(order == 0 ? 0 : suffix_hashes[order - 1], last);
      visit(order, suffix_hashes[order]);
    }
  });
  return length;
}

class Reference {
 public:
  explicit Reference(std::string_view line) : ngrams_(line.size()) {
    length_ = for_each_ngram(line, [&](size_t, Hash ngram) {
      const uint32_t id = ngrams_.insert(ngram);
      counts_.resize(ngrams_.size());
      ++counts_[id];
    });
  }

  // Fills a row of zeros. An n-gram matches at most as often as the reference has it.
  void write_statistics(std::string_view hypothesis, float* row) {
    unmatched_ = counts_;
    row[kReferenceLength] = length_;
    row[kLength] = for_each_ngram(hypothesis, [&](size_t order, Hash ngram) {
      ++row[kTotals + order];
      const uint32_t id = ngrams_.find(ngram);
      if (id != KeyIndex::kAbsent && unmatched_[id]-- > 0) ++row[kMatches + order];
    });
  }

 private:
  KeyIndex ngrams_;
  std::vector<int32_t> counts_, unmatched_;
  size_t length_;
};

}  // namespace

std::vector<float> compute_bleu_statistics(const Strings& hypotheses,
                                           std::span<const int32_t> sentences,
                                           const Strings& references) {
  std::vector<float> rows(hypotheses.size() * kStatisticCount);
  for (size_t row = 0; row < hypotheses.size();) {
    const int32_t sentence = sentences[row];
    Reference reference(references[sentence]);
    for (; row < hypotheses.size() && sentences[row] == sentence; ++row) {
      reference.write_statistics(hypotheses[row], &rows[row * kStatisticCount]);
    }
  }
  return rows;
}

}  // namespace corpick::tuning
