#include <utility>

#include "common/numpy.h"
#include "common/require.h"
#include "coverage/greedy.h"
#include "coverage/objectives.h"

namespace corpick {
namespace {

void require_size(size_t size, size_t expected_size) {
  require(size == expected_size,
          "an array's length differs from the n-gram count or the line count");
}

auto count_ngrams(const TargetNgrams& self, StringsIn lines) {
  return to_numpy(call_without_gil([&] {
    std::vector<int64_t> counts(self.ngram_lengths().size());
    for (uint32_t id : self.find(view_strings(lines), [](uint32_t) { return true; }).ids) {
      ++counts[id];
    }
    return counts;
  }));
}

// Selects by the objective that make_objective(occurrences) returns. N-grams with a value of 0 are
// skipped.
template <typename LineArray, typename Factory>
auto select_lines(const TargetNgrams& self, Strings lines, const InputArray<double>& values,
                  const LineArray& line_values, size_t max_count, Factory&& make_objective) {
  require_size(values.size(), self.ngram_lengths().size());
  require_size(line_values.size(), lines.size());
  return to_numpy(call_without_gil([&] {
    const Occurrences occurrences = self.find(lines, [&](uint32_t id) { return values(id) > 0; });
    return select_greedily(make_objective(occurrences), lines.size(), max_count);
  }));
}

auto select_by_recovery(const TargetNgrams& self, StringsIn lines, InputArray<double> weights,
                        InputArray<double> deficits, InputArray<double> line_factors,
                        size_t max_count) {
  require_size(deficits.size(), weights.size());
  return select_lines(
      self, view_strings(lines), weights, line_factors, max_count,
      [&](const Occurrences& occurrences) {
        return InfrequentNgramRecovery{
            {}, occurrences, to_vector(deficits), as_span(weights), as_span(line_factors)};
      });
}

auto select_by_feature_decay(const TargetNgrams& self, StringsIn lines, InputArray<double> values,
                             InputArray<int32_t> word_counts, size_t max_count) {
  return select_lines(self, view_strings(lines), values, word_counts, max_count,
                      [&](const Occurrences& occurrences) {
                        return FeatureDecay{
                            {}, occurrences, to_vector(values), as_span(word_counts)};
                      });
}

auto select_by_entropy(const TargetNgrams& self, StringsIn lines, InputArray<double> probabilities,
                       InputArray<int32_t> word_counts, size_t max_count) {
  return select_lines(self, view_strings(lines), probabilities, word_counts, max_count,
                      [&](const Occurrences& occurrences) {
                        return CynicalSelection(occurrences, as_span(probabilities),
                                                as_span(word_counts));
                      });
}

auto hash_ngram_arrays(StringsIn lines, size_t order, uint32_t bucket_count) {
  require(bucket_count > 0, "bucket_count must be positive");
  Occurrences occurrences =
      call_without_gil([&] { return hash_ngrams(view_strings(lines), order, bucket_count); });
  return std::pair(to_numpy(std::move(occurrences.starts)), to_numpy(std::move(occurrences.ids)));
}

}  // namespace

NB_MODULE(_coverage, module) {
  module.def("hash_ngrams", hash_ngram_arrays);
  nb::class_<TargetNgrams>(module, "TargetNgrams")
      .def("__init__",
           [](TargetNgrams* self, StringsIn text, size_t order) {
             call_without_gil([&] { new (self) TargetNgrams(view_strings(text), order); });
           })
      .def("get_ngram_lengths",
           [](const TargetNgrams& self) { return to_numpy(std::vector(self.ngram_lengths())); })
      .def("count_occurrences", count_ngrams)
      .def("select_by_recovery", select_by_recovery)
      .def("select_by_feature_decay", select_by_feature_decay)
      .def("select_by_entropy", select_by_entropy);
}

}  // namespace corpick
