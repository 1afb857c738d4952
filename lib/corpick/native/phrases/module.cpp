#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <stdexcept>
#include <utility>

#include "common/numpy.h"
#include "phrases/collection.h"
#include "phrases/counter.h"
#include "phrases/lookup.h"
#include "phrases/totals.h"

namespace corpick {
namespace {

AlignedCorpus view_corpus(const StringsIn& source, const StringsIn& target,
                          const StringsIn& links) {
  const AlignedCorpus corpus{view_strings(source), view_strings(target), view_strings(links)};
  if (corpus.source.size() != corpus.target.size() || corpus.source.size() != corpus.links.size()) {
    throw std::invalid_argument("source, target and links differ in length");
  }
  return corpus;
}

auto collect_pair_arrays(std::optional<StringsIn> text, StringsIn source, StringsIn target,
                         StringsIn links) {
  const auto lines = text ? std::optional(view_strings(*text)) : std::nullopt;
  PhrasePairs phrase_pairs = call_without_gil(
      [&] { return collect_phrase_pairs(lines, view_corpus(source, target, links)); });
  return std::tuple(to_numpy(std::move(phrase_pairs.source)),
                    to_numpy(std::move(phrase_pairs.target)),
                    to_numpy(std::move(phrase_pairs.count)));
}

auto count_corpus(const Candidates& self, StringsIn source, StringsIn target, StringsIn links) {
  SparseCounts counts = call_without_gil([&] {
    PhraseCounter counter(self);
    counter.add(view_corpus(source, target, links));
    return counter.counts();
  });
  return std::tuple(to_numpy(std::move(counts.slot)), to_numpy(std::move(counts.subkey)),
                    to_numpy(std::move(counts.count)));
}

void add_counts(Totals& self, InputArray<uint32_t> slot, InputArray<uint64_t> subkey,
                InputArray<double> amount) {
  if (slot.size() != subkey.size() || slot.size() != amount.size()) {
    throw std::invalid_argument("slots, subkeys and amounts differ in length");
  }
  call_without_gil([&] {
    for (size_t index = 0; index < slot.size(); ++index) {
      self.add(slot(index), subkey(index), amount(index));
    }
  });
}

auto get_phrase_slots(const PhraseIndex& side, uint32_t start) {
  std::vector<uint32_t> slots = side.phrase_ids;
  for (uint32_t& slot : slots) slot += start;
  return to_numpy(std::move(slots));
}

}  // namespace

NB_MODULE(_phrases, module) {
  module.def("collect_phrase_pairs", collect_pair_arrays, nb::arg().none(), nb::arg(), nb::arg(),
             nb::arg());
  module.def("find_phrase_rows", [](StringsIn column, StringsIn text) {
    return to_numpy(call_without_gil(
        [&] { return find_phrase_rows(view_strings(column), view_strings(text)); }));
  });
  nb::class_<Candidates>(module, "Candidates")
      .def("__init__",
           [](Candidates* self, StringsIn source, StringsIn target) {
             call_without_gil(
                 [&] { new (self) Candidates(view_strings(source), view_strings(target)); });
           })
      .def("count_corpus", count_corpus)
      .def("get_source_slots",
           [](const Candidates& self) {
             return get_phrase_slots(self.source, self.slots.source_phrases);
           })
      .def("get_target_slots",
           [](const Candidates& self) {
             return get_phrase_slots(self.target, self.slots.target_phrases);
           })
      .def("get_orientation_slots", [](const Candidates& self) {
        return std::pair(self.slots.orientations, self.slots.source_words);
      });
  nb::class_<Totals>(module, "Totals")
      .def(nb::init<const Candidates&>(), nb::keep_alive<1, 2>())
      .def("add", add_counts)
      .def("get_dense_counts",
           [](const Totals& self) { return to_numpy(std::vector(self.dense_counts())); })
      .def("compute_lexical_weights",
           [](const Totals& self) {
             return to_numpy(call_without_gil([&] { return self.compute_lexical_weights(); }), 2);
           })
      .def("compute_pooled_lexical_weights", [](const Totals& self, const Totals& other) {
        return to_numpy(call_without_gil([&] { return self.compute_lexical_weights(&other); }), 2);
      });
}

}  // namespace corpick
