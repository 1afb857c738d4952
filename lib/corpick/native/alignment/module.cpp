#include <nanobind/stl/tuple.h>

#include <tuple>
#include <utility>

#include "alignment/aligner.h"
#include "alignment/evidence.h"
#include "common/numpy.h"

namespace corpick::alignment {
namespace {

// In the order of the fields of the Python class LinkCounts.
template <template <typename> class Array>
using ModelArrays =
    std::tuple<Array<Hash>, Array<uint32_t>, Array<float>, Array<Hash>, Array<uint32_t>,
               Array<float>, Array<uint32_t>, Array<uint32_t>, Array<float>, Array<Hash>>;
template <typename T>
using InputVector = InputArray<T>;
using EvidenceArrays =
    std::tuple<OutputArray<int64_t>, OutputArray<float>, OutputArray<float>, OutputArray<float>>;
using ParameterValues = std::tuple<float, float, float, float>;

Model to_model(const ModelArrays<InputVector>& arrays) {
  const auto model =
      std::apply([](const auto&... value) { return Model{as_span(value)...}; }, arrays);
  validate_model(model);
  return model;
}

template <typename... Vectors>
auto to_tuple(Vectors&... vectors) {
  return std::tuple(to_numpy(std::move(vectors))...);
}

ModelArrays<OutputArray> to_arrays(OwnedModel model) {
  return to_tuple(model.source.words, model.source.occurrences, model.source.links,
                  model.target.words, model.target.occurrences, model.target.links, model.starts,
                  model.target_words, model.counts, model.pairs);
}

Parameters to_parameters(const ParameterValues& values) {
  return std::apply([](auto... value) { return Parameters{value...}; }, values);
}

EvidenceArrays to_arrays(Evidence evidence) {
  return to_tuple(evidence.lengths, evidence.other_pair_count, evidence.ratio, evidence.same_stem);
}

std::tuple<ModelArrays<OutputArray>, EvidenceArrays, EvidenceArrays> train_model(
    const StringsIn& source, const StringsIn& target, const ParameterValues& parameters,
    size_t iteration_count, float min_count, size_t thread_count) {
  auto [model, evidence] = call_without_gil([&] {
    Aligner aligner(view_strings(source), view_strings(target), Model{}, to_parameters(parameters),
                    thread_count);
    for (size_t iteration = 0; iteration < iteration_count; ++iteration) aligner.run_em_iteration();
    return std::pair(aligner.counts.to_model(min_count),
                     compute_evidence(aligner.bitext, aligner.counts, thread_count));
  });
  return {to_arrays(std::move(model)), to_arrays(std::move(evidence.source)),
          to_arrays(std::move(evidence.target))};
}

std::tuple<StringsOut, EvidenceArrays, EvidenceArrays> align_corpus(
    const ModelArrays<InputVector>& model, const StringsIn& source, const StringsIn& target,
    const ParameterValues& parameters, size_t iteration_count, size_t thread_count) {
  auto [links, evidence] = call_without_gil([&] {
    Aligner aligner(view_strings(source), view_strings(target), to_model(model),
                    to_parameters(parameters), thread_count);
    for (size_t iteration = 0; iteration < iteration_count; ++iteration) aligner.run_em_iteration();
    return std::pair(aligner.align_pairs(),
                     compute_evidence(aligner.bitext, aligner.counts, thread_count));
  });
  return {to_numpy(std::move(links)), to_arrays(std::move(evidence.source)),
          to_arrays(std::move(evidence.target))};
}

}  // namespace
}  // namespace corpick::alignment

NB_MODULE(_alignment, module) {
  using namespace corpick::alignment;
  module.def("train_model", &train_model);
  module.def("align_corpus", &align_corpus);
}
