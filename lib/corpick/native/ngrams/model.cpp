#include "ngrams/model.h"

#include <cmath>

namespace corpick::ngrams {

void Order::take_logarithms() {
  // Rounding can lift a probability above 1, which KenLM rejects.
  for (float& value : probability) value = std::log10(std::min(value, 1.0f));
  for (float& value : backoff) value = std::log10(value);
}

}  // namespace corpick::ngrams
