// Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998; Heafield et al. 2013).
#pragma once

#include "ngrams/model.h"

namespace corpick::ngrams {

std::vector<Order> estimate_model(Strings lines, Strings vocabulary, size_t order_count,
                                  size_t thread_count);

}  // namespace corpick::ngrams
