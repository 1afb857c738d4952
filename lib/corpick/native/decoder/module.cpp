#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "common/numpy.h"
#include "decoder/decoder.h"

namespace corpick::decoder {
namespace {

using NgramsIn =
    std::tuple<InputArray<uint32_t>, InputArray<uint32_t>, InputArray<float>, InputArray<float>>;
using HypothesesOut =
    std::tuple<OutputArray<int32_t>, StringsOut, OutputArray<float>, OutputArray<int32_t>>;

void construct_decoder(Decoder* decoder, const StringsIn& vocabulary,
                       const std::vector<NgramsIn>& orders, const StringsIn& sources,
                       const StringsIn& targets, const StringsIn& sentences, size_t beam_size,
                       size_t table_limit, int distortion_limit, size_t thread_count) {
  require(beam_size > 0 && table_limit > 0 && thread_count > 0,
          "beam_size, table_limit and thread_count must be positive");
  require(distortion_limit >= 0 && distortion_limit <= kMaxDistortionLimit,
          "the distortion limit must be from 0 to 20");
  const std::vector<OrderView> ngrams = view_orders(orders);
  call_without_gil([&] {
    validate_ngrams(ngrams, view_strings(vocabulary).size());
    new (decoder)
        Decoder(view_strings(vocabulary), ngrams, view_strings(sources), view_strings(targets),
                view_strings(sentences),
                {.beam_size = beam_size, .table = table_limit, .distortion = distortion_limit},
                thread_count);
  });
}

HypothesesOut translate(Decoder& decoder, InputArray<uint8_t> present,
                        InputArray<float, 2> translation, InputArray<float, 2> reordering,
                        InputArray<double> weights, size_t n_best) {
  const size_t row_count = decoder.row_count();
  require(present.size() == row_count && translation.shape(0) == row_count &&
              reordering.shape(0) == row_count,
          "the scores need a row for each phrase pair");
  require(reordering.shape(1) == kReorderingScoreCount, "there must be six reordering scores");
  const Scores scores{present.data(), translation.data(), reordering.data(), translation.shape(1)};
  require(weights.size() == scores.feature_count(), "each feature requires exactly one weight");
  require(
      std::ranges::all_of(as_span(weights), [](double weight) { return std::isfinite(weight); }),
      "the weights must be finite");
  require(n_best > 0, "n_best must be positive");
  Hypotheses hypotheses =
      call_without_gil([&] { return decoder.translate(scores, as_span(weights), n_best); });
  return {to_numpy(std::move(hypotheses.sentence)), to_numpy(std::move(hypotheses.text)),
          to_numpy(std::move(hypotheses.features), scores.feature_count()),
          to_numpy(std::move(hypotheses.origins))};
}

}  // namespace

NB_MODULE(_decoder, module) {
  nb::class_<Decoder>(module, "Decoder")
      .def("__init__", construct_decoder)
      .def("translate", translate);
}

}  // namespace corpick::decoder
