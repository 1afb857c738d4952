// BLEU's additive statistics for lines of tokens.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/strings.h"

namespace corpick::tuning {

constexpr size_t kMaxOrder = 4;

// The columns of a row of statistics, in sacreBLEU's order. The last two names span kMaxOrder each.
constexpr size_t kLength = 0, kReferenceLength = 1, kMatches = 2, kTotals = kMatches + kMaxOrder;
constexpr size_t kStatisticCount = kTotals + kMaxOrder;

// A row of statistics for each hypothesis, against the reference that `sentences` gives for it.
std::vector<float> compute_bleu_statistics(const Strings& hypotheses,
                                           std::span<const int32_t> sentences,
                                           const Strings& references);

}  // namespace corpick::tuning
