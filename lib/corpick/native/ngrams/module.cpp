#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <utility>

#include "common/numpy.h"
#include "ngrams/arpa.h"
#include "ngrams/component.h"
#include "ngrams/kneser_ney.h"
#include "ngrams/mixture.h"
#include "ngrams/words.h"

namespace corpick::ngrams {
namespace {

using OrderIn = std::tuple<InputArray<Row>, InputArray<Word>, InputArray<float>, InputArray<float>>;
using OrderOut =
    std::tuple<OutputArray<Row>, OutputArray<Word>, OutputArray<float>, OutputArray<float>>;

// A validated model that keeps its arrays alive.
class OwningModel : public Model {
 public:
  OwningModel(StringsIn words, std::vector<OrderIn> arrays)
      : words_(std::move(words)), arrays_(std::move(arrays)) {
    vocabulary = view_strings(words_);
    orders = view_orders(arrays_);
    call_without_gil([&] { validate_ngrams(orders, vocabulary.size()); });
  }

 private:
  StringsIn words_;
  std::vector<OrderIn> arrays_;
};

// A model, and the fraction of its probability that <unk> keeps.
using ComponentIn = std::pair<OwningModel, double>;

std::vector<OrderOut> to_arrays(std::vector<Order> orders) {
  std::vector<OrderOut> arrays;
  for (Order& order : orders) {
    arrays.emplace_back(to_numpy(std::move(order.context)), to_numpy(std::move(order.word)),
                        to_numpy(std::move(order.probability)), to_numpy(std::move(order.backoff)));
  }
  return arrays;
}

template <auto combine>
std::vector<OrderOut> combine_models(std::vector<ComponentIn> inputs, StringsIn vocabulary,
                                     std::vector<double> weights, size_t thread_count) {
  std::vector<Component> components;
  for (const auto& [model, unknown_share] : inputs) {
    components.emplace_back(model, view_strings(vocabulary), unknown_share);
  }
  return to_arrays(call_without_gil([&] { return combine(components, weights, thread_count); }));
}

}  // namespace

NB_MODULE(_ngrams, module) {
  nb::class_<OwningModel>(module, "Model")
      .def(nb::init<StringsIn, std::vector<OrderIn>>())
      .def("format_arpa_entries",
           [](const OwningModel& model, size_t level, size_t first, size_t end) {
             return to_numpy(
                 call_without_gil([&] { return format_arpa_entries(model, level, first, end); }));
           });

  module.def("count_line_words", [](StringsIn lines) {
    return to_numpy(call_without_gil([&] { return count_line_words(view_strings(lines)); }));
  });

  module.def("find_frequent_words", [](StringsIn lines, size_t min_count) {
    return to_numpy(
        call_without_gil([&] { return find_frequent_words(view_strings(lines), min_count); }));
  });

  module.def("estimate_model", [](StringsIn lines, StringsIn vocabulary, size_t order,
                                  size_t thread_count) {
    return to_arrays(call_without_gil([&] {
      return estimate_model(view_strings(lines), view_strings(vocabulary), order, thread_count);
    }));
  });

  module.def("score_lines", [](ComponentIn component, StringsIn vocabulary, StringsIn lines) {
    const auto& [model, unknown_share] = component;
    const Component scorer(model, view_strings(vocabulary), unknown_share);
    return to_numpy(call_without_gil([&] { return scorer.score_lines(view_strings(lines)); }));
  });

  module.def("mix_linear", combine_models<mix_linear>);
  module.def("mix_log_linear", combine_models<mix_log_linear>);
}

}  // namespace corpick::ngrams
