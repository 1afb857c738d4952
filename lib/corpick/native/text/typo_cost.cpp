#include "text/typo_cost.h"

#include <algorithm>
#include <string>
#include <vector>

#include "text/unicode.h"

namespace corpick::text {
namespace {

using Word = std::u32string;

constexpr double kDoublingCost = 0.5, kTranspositionCost = 1.0, kFirstLetterCost = 1.0;

Word decode_word(std::string_view text) {
  Word word;
  for (size_t index = 0; index < text.size();) word.push_back(decode_character(text, index));
  return word;
}

bool is_vowel(char32_t letter) { return std::u32string_view(U"aeiouy").contains(letter); }

// Adjacent on a keyboard, or phonetically similar.
bool are_confusable(char32_t first, char32_t second) {
  constexpr std::u32string_view kNeighbours = U"qwertyuiop asdfghjkl zxcvbnm zsck dt fv";
  return kNeighbours.contains(Word{first, second}) || kNeighbours.contains(Word{second, first});
}

double compute_insertion_cost(const Word& typed, size_t index) {
  if (index > 0 && typed[index] == typed[index - 1]) return kDoublingCost;
  return is_vowel(typed[index]) ? 1.7 : 2.2;
}

double compute_deletion_cost(const Word& intended, size_t index) {
  const bool ends_ing = index >= 2 && intended.compare(index - 2, Word::npos, U"ing") == 0;
  if (ends_ing || (index > 0 && intended[index] == intended[index - 1])) return kDoublingCost;
  return is_vowel(intended[index]) ? 1.0 : 1.4;
}

double compute_substitution_cost(char32_t typed, char32_t intended) {
  if (typed == intended) return 0;
  if (is_vowel(typed) && is_vowel(intended)) return 1.4;
  return are_confusable(typed, intended) ? 1.7 : 2.7;
}

}  // namespace

double compute_typo_cost(std::string_view typed_text, std::string_view intended_text) {
  const Word typed = decode_word(typed_text), intended = decode_word(intended_text);
  std::vector<double> cells((typed.size() + 1) * (intended.size() + 1));
  const auto cost = [&](size_t i, size_t j) -> double& {
    return cells[i * (intended.size() + 1) + j];
  };
  cost(0, 0) = typed[0] == intended[0] ? 0 : kFirstLetterCost;
  for (size_t j = 0; j < intended.size(); ++j) {
    cost(0, j + 1) = cost(0, j) + compute_deletion_cost(intended, j);
  }
  for (size_t i = 0; i < typed.size(); ++i) {
    cost(i + 1, 0) = cost(i, 0) + compute_insertion_cost(typed, i);
    for (size_t j = 0; j < intended.size(); ++j) {
      double best = std::min({cost(i, j + 1) + compute_insertion_cost(typed, i),
                              cost(i + 1, j) + compute_deletion_cost(intended, j),
                              cost(i, j) + compute_substitution_cost(typed[i], intended[j])});
      if (i > 0 && j > 0 && typed[i] == intended[j - 1] && typed[i - 1] == intended[j]) {
        best = std::min(best, cost(i - 1, j - 1) + kTranspositionCost);
      }
      cost(i + 1, j + 1) = best;
    }
  }
  return cells.back();
}

}  // namespace corpick::text
