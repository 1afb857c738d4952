#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "common/numpy.h"
#include "common/require.h"
#include "tuning/bleu.h"
#include "tuning/envelope.h"
#include "tuning/mira.h"

namespace corpick::tuning {
namespace {

template <typename T>
void validate_sentence_indices(const InputArray<T>& indices, size_t sentence_count) {
  const auto is_in_range = [sentence_count](T index) {
    return static_cast<size_t>(index) < sentence_count;
  };
  require(std::ranges::all_of(as_span(indices), is_in_range), "a sentence index is out of range");
}

NBestLists view_lists(const InputArray<int64_t>& offsets, const InputArray<float, 2>& features,
                      const InputArray<double>& weights) {
  const std::span bounds = as_span(offsets);
  require(!bounds.empty() && bounds.front() == 0 &&
              std::cmp_equal(bounds.back(), features.shape(0)) &&
              std::ranges::adjacent_find(bounds, std::greater_equal{}) == bounds.end(),
          "offsets must increase strictly from 0 to the number of hypotheses");
  require(weights.size() == features.shape(1), "each feature needs a weight");
  return {offsets.data(), offsets.size() - 1, features.data(), features.shape(1)};
}

OutputArray<float> compute_statistics(StringsIn hypothesis_buffers, InputArray<int32_t> sentences,
                                      StringsIn reference_buffers) {
  const Strings hypotheses = view_strings(hypothesis_buffers),
                references = view_strings(reference_buffers);
  require(sentences.size() == hypotheses.size(), "each hypothesis requires a sentence index");
  validate_sentence_indices(sentences, references.size());
  return to_numpy(call_without_gil([&] {
                    return compute_bleu_statistics(hypotheses, as_span(sentences), references);
                  }),
                  kStatisticCount);
}

nb::tuple compute_envelope(InputArray<int64_t> offsets, InputArray<float, 2> features,
                           InputArray<double> weights, InputArray<double> direction,
                           double max_step) {
  const NBestLists lists = view_lists(offsets, features, weights);
  require(direction.size() == weights.size(), "the direction needs a value for each weight");
  Envelope envelope = call_without_gil(
      [&] { return compute_upper_envelope(lists, weights.data(), direction.data(), max_step); });
  return nb::make_tuple(
      to_numpy(std::move(envelope.initial_row)), to_numpy(std::move(envelope.steps)),
      to_numpy(std::move(envelope.previous_row)), to_numpy(std::move(envelope.next_row)));
}

OutputArray<double> compute_mira_trajectory(InputArray<int64_t> offsets,
                                            InputArray<float, 2> features,
                                            InputArray<float, 2> statistics,
                                            InputArray<int64_t> sentence_order,
                                            InputArray<double> weights, InputArray<bool> is_tunable,
                                            double max_step) {
  const NBestLists lists = view_lists(offsets, features, weights);
  require(statistics.shape(0) == features.shape(0) && statistics.shape(1) == kStatisticCount,
          "each hypothesis needs a row of statistics");
  require(is_tunable.size() == weights.size(), "is_tunable must have one flag per weight");
  validate_sentence_indices(sentence_order, lists.sentence_count);
  auto trajectory = call_without_gil([&] {
    return run_mira(lists, statistics.data(), as_span(sentence_order), to_vector(weights),
                    {as_span(is_tunable), max_step});
  });
  return to_numpy(std::move(trajectory), lists.feature_count);
}

}  // namespace

NB_MODULE(_tuning, module) {
  module.def("compute_bleu_statistics", &compute_statistics);
  module.def("compute_upper_envelope", &compute_envelope);
  module.def("run_mira", &compute_mira_trajectory);
}

}  // namespace corpick::tuning
