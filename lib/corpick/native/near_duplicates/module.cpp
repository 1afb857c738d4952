// Bindings of corpick.native._near_duplicates.
#include "common/numpy.h"
#include "common/require.h"
#include "near_duplicates/searches.h"

using namespace corpick;
using near_duplicates::CharacterEntry;

namespace {

using Table = InputArray<uint16_t, 2>;

const CharacterEntry* view_character_table(const Table& table) {
  require(table.shape(0) == near_duplicates::kCharacterTableSize && table.shape(1) == 2,
          "the character table must have shape (65536, 2)");
  return reinterpret_cast<const CharacterEntry*>(table.data());
}

}  // namespace

NB_MODULE(_near_duplicates, module) {
  module.def("find_nearest", [](const StringsIn& lines, const StringsIn& sentences, Table table) {
    return to_numpy(call_without_gil([&] {
      return near_duplicates::find_nearest(view_strings(lines), view_strings(sentences),
                                           view_character_table(table));
    }));
  });
  module.def("find_duplicates", [](const StringsIn& lines, const StringsIn& sentences, Table table,
                                   size_t max_count) {
    const auto search = [&] {
      return near_duplicates::find_duplicates(view_strings(lines), view_strings(sentences),
                                              view_character_table(table), max_count);
    };
    return to_numpy(call_without_gil(search), 2);
  });
  module.def("cluster_pairs", [](const StringsIn& sources, const StringsIn& targets, Table table) {
    require(view_strings(sources).size() == view_strings(targets).size(),
            "sources and targets differ in length");
    return to_numpy(call_without_gil([&] {
      return near_duplicates::cluster_pairs(view_strings(sources), view_strings(targets),
                                            view_character_table(table));
    }));
  });
}
