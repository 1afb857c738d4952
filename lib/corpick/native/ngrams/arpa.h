// The entries of an ARPA file.
#pragma once

#include "ngrams/model.h"

namespace corpick::ngrams {

// The lines of rows `first` up to `end` of model.orders[level]. Numbers round-trip exactly.
std::vector<uint8_t> format_arpa_entries(const Model& model, size_t level, size_t first,
                                         size_t end);

}  // namespace corpick::ngrams
