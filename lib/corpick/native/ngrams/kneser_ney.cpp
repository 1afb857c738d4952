#include "ngrams/kneser_ney.h"

#include <array>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "common/parallel.h"
#include "ngrams/counter.h"
#include "ngrams/words.h"

namespace corpick::ngrams {
namespace {

// The discounts for counts of 0, 1, 2, and 3 or more.
using Discounts = std::array<double, 4>;
constexpr Discounts kFallbackDiscounts{0, 0.5, 1, 1.5};

// D_k = k - (k + 1) Y n_(k+1) / n_k, where Y = n_1 / (n_1 + 2 n_2) and n_k n-grams have count k.
Discounts compute_discounts(const std::vector<uint32_t>& counts) {
  std::array<size_t, 6> n{};
  for (uint32_t count : counts) ++n[std::min(count, 5u)];
  if (n[1] == 0 || n[2] == 0 || n[3] == 0) return kFallbackDiscounts;
  const double y = n[1] / (n[1] + 2.0 * n[2]);
  Discounts discounts{};
  for (size_t k = 1; k <= 3; ++k) {
    discounts[k] = k - (k + 1) * y * n[k + 1] / n[k];
    if (discounts[k] <= 0) return kFallbackDiscounts;
  }
  return discounts;
}

// An n-gram's adjusted count is the number of distinct words before it. One that starts with <s> is
// no n-gram's suffix, and so keeps its plain count.
void adjust_counts(CountedOrder& order, const Order& higher) {
  for (Row suffix : higher.suffix) order.count[suffix] = 0;
  for (Row suffix : higher.suffix) ++order.count[suffix];
}

// An n-gram takes its suffix's last word and, until it is interpolated, its suffix's probability.
void copy_from_suffixes(Order& order, const Order& lower) {
  order.probability.resize(order.size());
  for (size_t row = 0; row < order.size(); ++row) {
    order.probability[row] = lower.probability[order.suffix[row]];
  }
  order.word = std::move(order.suffix);
  for (Word& word : order.word) word = lower.word[word];
}

// p(w|h) = (a(hw) - D(a(hw))) / sum_x a(hx) + gamma(h) p(w|shorter h), where gamma(h), the
// discounted probability mass, is also the back-off of h.
void interpolate_order(CountedOrder& order, Order& lower) {
  const Discounts discounts = compute_discounts(order.count);
  const auto get_discount = [&](size_t row) { return discounts[std::min(order.count[row], 3u)]; };
  lower.backoff.assign(lower.size(), 1);
  order.for_each_context([&](Row context, size_t first, size_t end) {
    double total = 0, discounted_mass = 0;
    for (size_t row = first; row < end; ++row) {
      total += order.count[row];
      discounted_mass += get_discount(row);
    }
    if (total == 0) return;  // No text: the unigrams stay uniform.
    lower.backoff[context] = discounted_mass / total;
    for (size_t row = first; row < end; ++row) {
      float& probability = order.probability[row];
      probability = (order.count[row] - get_discount(row) + discounted_mass * probability) / total;
    }
  });
  release_memory(order.count);
}

// Unigrams back off to the uniform distribution over all but <s>, which is given, not predicted.
void interpolate_unigrams(CountedOrder& unigrams) {
  Order uniform;
  uniform.context = {0};
  unigrams.word.resize(unigrams.size());
  std::ranges::iota(unigrams.word, 0);
  unigrams.probability.assign(unigrams.size(), 1.0f / (unigrams.size() - 1));
  unigrams.count[kBegin] = 0;
  interpolate_order(unigrams, uniform);
  unigrams.probability[kBegin] = 1;
}

}  // namespace

std::vector<Order> estimate_model(Strings lines, Strings vocabulary, size_t order_count,
                                  size_t thread_count) {
  if (order_count == 0 || vocabulary.size() <= kEnd) {
    throw std::invalid_argument(
        "order must be positive, and the vocabulary must contain <unk>, <s> and </s>");
  }
  auto model =
      count_ngrams(encode_lines(lines, vocabulary), vocabulary.size(), order_count, thread_count);
  for (size_t level = 1; level < order_count; ++level) {
    adjust_counts(model[level - 1], model[level]);
  }
  interpolate_unigrams(model[0]);
  for (size_t level = 1; level < order_count; ++level) {
    copy_from_suffixes(model[level], model[level - 1]);
    interpolate_order(model[level], model[level - 1]);
  }
  parallel_for(order_count, thread_count,
               [&](size_t level, size_t) { model[level].take_logarithms(); });
  return {std::make_move_iterator(model.begin()), std::make_move_iterator(model.end())};
}

}  // namespace corpick::ngrams
