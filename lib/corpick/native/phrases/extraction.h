// The phrase pairs that are consistent with a sentence pair's word alignment.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <stdexcept>
#include <vector>

#include "common/hash.h"
#include "common/strings.h"

namespace corpick {

constexpr int kMaxPhraseLength = 7;
constexpr int kMaxSentenceLength = 256;

// The links inside a phrase pair: bit kMaxPhraseLength * target + source, both counted from its
// start.
using LinkMask = uint64_t;

enum Orientation { kMonotone, kSwap, kDiscontinuous, kOrientationCount };

struct AlignedCorpus {
  Strings source, target, links;
};

// The closed interval [first, last].
struct Span {
  int first, last;
  int size() const { return last - first + 1; }
};

struct TokenSequence {
  std::vector<std::string_view> tokens;
  std::vector<Hash> hashes;

  void assign(std::string_view line) {
    tokens.clear();
    hashes.clear();
    for_each_word(line, [&](std::string_view word) {
      tokens.push_back(word);
      hashes.push_back(hash_bytes(word));
    });
  }
  int size() const { return static_cast<int>(hashes.size()); }
  Hash hash(Span span) const {
    Hash hash = 0;
    for (int index = span.first; index <= span.last; ++index) {
      hash = extend_hash(hash, hashes[index]);
    }
    return hash;
  }
  std::string_view text(Span span) const {
    const char* start = tokens[span.first].data();
    const char* end = tokens[span.last].data() + tokens[span.last].size();
    return {start, static_cast<size_t>(end - start)};
  }
};

class AlignedPair {
 public:
  TokenSequence source, target;

  void assign(const AlignedCorpus& corpus, size_t row) {
    source.assign(corpus.source[row]);
    target.assign(corpus.target[row]);
    if (std::max(source.size(), target.size()) > kMaxSentenceLength) {
      throw std::invalid_argument(
          "a sentence has more than 256 words, the most that a link can index");
    }
    links_ = corpus.links[row];
    matrix_.assign(target.size(), {});
    target_spans_.assign(source.size(), kEmptySpan);
    source_spans_.assign(target.size(), kEmptySpan);
    for_each_link([&](int f, int e) {
      if (f >= source.size() || e >= target.size()) {
        throw std::invalid_argument("a link points outside its sentence");
      }
      matrix_[e][f] = true;
      extend_span(target_spans_[f], {e, e});
      extend_span(source_spans_[e], {f, f});
    });
  }

  bool is_source_aligned(int f) const { return target_spans_[f].last >= 0; }
  bool is_target_aligned(int e) const { return source_spans_[e].last >= 0; }

  template <typename Visitor>
  void for_each_link(Visitor&& visit) const {
    for (size_t index = 0; index + 1 < links_.size(); index += 2) {
      visit(static_cast<uint8_t>(links_[index]), static_cast<uint8_t>(links_[index + 1]));
    }
  }

  // Calls visit(target span, its hash, minimal source span) for each target span whose links all
  // lie in a source span that has no link outside the target span.
  template <typename Visitor>
  void for_each_target_phrase(Visitor&& visit) const {
    for (int first = 0; first < target.size(); ++first) {
      Span minimal_span = kEmptySpan;
      Hash hash = 0;
      for (int last = first; last < std::min(first + kMaxPhraseLength, target.size()); ++last) {
        hash = extend_hash(hash, target.hashes[last]);
        extend_span(minimal_span, source_spans_[last]);
        if (minimal_span.size() > kMaxPhraseLength) break;
        if (minimal_span.last >= 0 && is_consistent(minimal_span, {first, last})) {
          visit(Span{first, last}, hash, minimal_span);
        }
      }
    }
  }

  // Calls visit(source span) for `minimal_span` and its extensions over unaligned words.
  template <typename Visitor>
  void for_each_source_phrase(Span minimal_span, Visitor&& visit) const {
    for (int first = minimal_span.first;
         first >= std::max(0, minimal_span.last - kMaxPhraseLength + 1); --first) {
      if (first < minimal_span.first && is_source_aligned(first)) break;
      for (int last = minimal_span.last; last < std::min(first + kMaxPhraseLength, source.size());
           ++last) {
        if (last > minimal_span.last && is_source_aligned(last)) break;
        visit(Span{first, last});
      }
    }
  }

  LinkMask get_link_mask(Span f, Span e) const {
    LinkMask mask = 0;
    for (int i = e.first; i <= e.last; ++i) {
      for (int j = source_spans_[i].first; j <= source_spans_[i].last; ++j) {
        mask |= LinkMask{matrix_[i][j]} << (kMaxPhraseLength * (i - e.first) + j - f.first);
      }
    }
    return mask;
  }

  // Word-based orientations, as in Moses's wbe-msd-bidirectional-fe.
  Orientation get_previous_orientation(Span f, Span e) const {
    return classify_orientation(is_linked(f.first - 1, e.first - 1),
                                is_linked(f.last + 1, e.first - 1));
  }
  Orientation get_next_orientation(Span f, Span e) const {
    return classify_orientation(is_linked(f.last + 1, e.last + 1),
                                is_linked(f.first - 1, e.last + 1));
  }

 private:
  static constexpr Span kEmptySpan{kMaxSentenceLength, -1};

  static void extend_span(Span& span, Span other) {
    span = {std::min(span.first, other.first), std::max(span.last, other.last)};
  }
  static Orientation classify_orientation(bool is_monotone, bool is_swapped) {
    return is_monotone == is_swapped ? kDiscontinuous : is_monotone ? kMonotone : kSwap;
  }

  bool is_consistent(Span f, Span e) const {
    for (int j = f.first; j <= f.last; ++j) {
      if (target_spans_[j].first < e.first || target_spans_[j].last > e.last) return false;
    }
    return true;
  }

  // The corners just before and just after the sentence pair count as linked.
  bool is_linked(int f, int e) const {
    if (f < 0 || e < 0) return f < 0 && e < 0;
    if (f == source.size() || e == target.size()) return f == source.size() && e == target.size();
    return matrix_[e][f];
  }

  std::string_view links_;
  std::vector<std::bitset<kMaxSentenceLength>> matrix_;
  std::vector<Span> target_spans_, source_spans_;
};

}  // namespace corpick
