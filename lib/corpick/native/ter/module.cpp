#include <stdexcept>
#include <utility>

#include "common/numpy.h"
#include "ter/ter.h"

namespace corpick::ter {
namespace {

Line hash_words(std::string_view text) {
  Line line;
  for_each_word(text, [&](std::string_view word) {
    line.push_back({hash_bytes(word), static_cast<int32_t>(line.size())});
  });
  return line;
}

nb::tuple align_lines(StringsIn line_buffers, StringsIn reference_buffers) {
  const Strings lines = view_strings(line_buffers), references = view_strings(reference_buffers);
  if (lines.size() != references.size()) {
    throw std::invalid_argument("lines and references differ in length");
  }
  std::vector<int32_t> positions, slots, edits;
  call_without_gil([&] {
    for (size_t row = 0; row < lines.size(); ++row) {
      const Alignment alignment = align_line(hash_words(lines[row]), hash_words(references[row]));
      for (const Word& word : alignment.shifted) positions.push_back(word.position);
      slots.insert(slots.end(), alignment.slots.begin(), alignment.slots.end());
      edits.push_back(alignment.edits);
    }
  });
  return nb::make_tuple(to_numpy(std::move(positions)), to_numpy(std::move(slots)),
                        to_numpy(std::move(edits)));
}

}  // namespace

NB_MODULE(_ter, module) { module.def("align_lines", &align_lines); }

}  // namespace corpick::ter
