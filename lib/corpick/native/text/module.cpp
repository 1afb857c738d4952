// Bindings of corpick.native._text.
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "common/numpy.h"
#include "text/identity.h"
#include "text/records.h"
#include "text/tokens.h"
#include "text/typo_cost.h"
#include "text/unicode.h"

using namespace corpick;

namespace {

Strings view_validated(const StringsIn& column) {
  const std::span offsets = as_span(column.second);
  if (offsets.empty() || offsets.front() < 0 || !std::ranges::is_sorted(offsets) ||
      std::cmp_greater(offsets.back(), column.first.size())) {
    throw std::invalid_argument("the offsets must be sorted and lie within the byte buffer");
  }
  return view_strings(column);
}

template <typename T, typename Function>
OutputArray<T> map_rows(const StringsIn& column, Function function) {
  return to_numpy(call_without_gil([&] {
    const Strings rows = view_validated(column);
    std::vector<T> values(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) values[row] = function(rows[row]);
    return values;
  }));
}

}  // namespace

NB_MODULE(_text, module) {
  module.def("compute_typo_cost", &text::compute_typo_cost);
  module.def("flag_unnormalised_rows", [](const StringsIn& column) {
    return map_rows<uint8_t>(column, text::needs_normalisation);
  });
  module.def("flag_blank_rows",
             [](const StringsIn& column) { return map_rows<uint8_t>(column, text::is_blank); });
  module.def("count_tokens",
             [](const StringsIn& lines) { return map_rows<int32_t>(lines, text::count_tokens); });
  module.def("tokenise_13a", [](const StringsIn& column) {
    return to_numpy(call_without_gil([&] { return text::tokenise_13a(view_validated(column)); }));
  });
  module.def("tokenise_zh", [](const StringsIn& column) {
    return to_numpy(call_without_gil([&] { return text::tokenise_zh(view_validated(column)); }));
  });
  module.def("compute_pair_ids", [](const StringsIn& source, const StringsIn& target) {
    return to_numpy(call_without_gil(
        [&] { return text::compute_pair_ids(view_validated(source), view_validated(target)); }));
  });
  module.def("compute_leak_keys", [](const StringsIn& column, InputArray<bool> ignored) {
    const text::CharacterSet ignored_set{as_span(ignored)};
    return to_numpy(call_without_gil(
        [&] { return text::compute_leak_keys(view_validated(column), ignored_set); }));
  });
  module.def("split_lines", [](const nb::bytes& block, size_t max_line_bytes,
                               size_t truncated_bytes) {
    const std::string_view bytes(block.c_str(), block.size());
    auto lines =
        call_without_gil([&] { return text::split_lines(bytes, max_line_bytes, truncated_bytes); });
    return std::tuple(to_numpy(std::move(lines.text)), to_numpy(std::move(lines.undecodable)),
                      to_numpy(std::move(lines.too_long)), lines.valid_non_ascii_count);
  });
  module.def("split_columns", [](const StringsIn& lines, size_t source, size_t target,
                                 size_t column_count) {
    auto sides = call_without_gil(
        [&] { return text::split_columns(view_validated(lines), {source, target, column_count}); });
    return std::tuple(to_numpy(std::move(sides.source)), to_numpy(std::move(sides.target)),
                      to_numpy(std::move(sides.malformed)));
  });
}
