// The n-grams that any of several models contains.
#pragma once

#include "ngrams/component.h"

namespace corpick::ngrams {

// The union's orders, with their contexts, words and suffixes, but no probabilities.
std::vector<Order> build_union(const std::vector<Component>& components, size_t level_count,
                               size_t thread_count);

}  // namespace corpick::ngrams
