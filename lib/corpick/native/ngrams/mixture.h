// Mixtures of back-off models, each as one back-off model.
#pragma once

#include "ngrams/component.h"

namespace corpick::ngrams {

// The linear mixture. The components must share the union of their vocabularies, and the weights
// must sum to 1.
std::vector<Order> mix_linear(const std::vector<Component>& components,
                              const std::vector<double>& weights, size_t thread_count);

// The product of the components, each raised to its exponent. It is exact, and not normalised.
std::vector<Order> mix_log_linear(const std::vector<Component>& components,
                                  const std::vector<double>& exponents, size_t thread_count);

}  // namespace corpick::ngrams
