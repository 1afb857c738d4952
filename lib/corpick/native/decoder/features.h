// The features of a translation, in the order of the Python constant FEATURES.
#pragma once

#include <algorithm>
#include <cstddef>

namespace corpick::decoder {

// The position of a source phrase relative to the previously translated one.
enum Orientation { kMonotone, kSwap, kDiscontinuous, kOrientationCount };

enum Feature : size_t {
  kLanguageModel,
  kDistortion,
  kWordPenalty,
  kPhrasePenalty,
  kUnknownWord,
  kPrevious,
  kNext = kPrevious + kOrientationCount,
  kTranslation = kNext + kOrientationCount,
};

constexpr size_t kReorderingScoreCount = 2 * kOrientationCount;

// Moses's logarithm of zero, and so the unknown-word feature of a copied word.
constexpr float kLogZero = -100;

// Keeps a logarithm finite, so that scores can always be compared. NaN counts as log 0.
inline float clamp_log(float log_value) {
  return std::min(-kLogZero, std::max(kLogZero, log_value));
}

}  // namespace corpick::decoder
