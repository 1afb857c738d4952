#include "near_duplicates/similarity.h"

#include <algorithm>

namespace corpick::near_duplicates {

int compute_overlap(Words line, Words sentence, std::vector<int>& buffer) {
  const size_t width = sentence.size() + 1;
  buffer.assign(3 * width, 0);
  int *second_last_row = buffer.data(), *last_row = second_last_row + width,
      *row = last_row + width, best = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const Word word = line[i];
    for (size_t j = 0; j < sentence.size(); ++j) {
      int score = std::max(0, std::max({last_row[j], last_row[j + 1], row[j]}) - kEditCost);
      if (word.hash == sentence[j].hash) {
        score = std::max(score, last_row[j] + word.size);
      } else if (i && j && word.hash == sentence[j - 1].hash &&
                 line[i - 1].hash == sentence[j].hash) {
        score = std::max(score, second_last_row[j - 1] + word.size + line[i - 1].size - kEditCost);
      }
      row[j + 1] = score;
      best = std::max(best, score);
    }
    std::swap(second_last_row, last_row);
    std::swap(last_row, row);
  }
  return best;
}

bool is_contained(Words part, Words text, int min_size) {
  for (size_t index = 0; index + part.size() <= text.size(); ++index) {
    if (!std::ranges::equal(part, text.subspan(index, part.size()), {}, &Word::hash, &Word::hash)) {
      continue;
    }
    const int boundary_count =
        has_boundary_before(text, index) + has_boundary_before(text, index + part.size());
    if (sum_sizes(part) + kBoundaryBonus * boundary_count >= min_size) return true;
  }
  return false;
}

bool has_similar_affix(Words line, Words sentence, std::vector<int>& buffer) {
  const int size = sum_sizes(sentence), line_size = sum_sizes(line);
  const auto is_similar = [&](Words affix, int affix_size) {
    const int min_overlap = min_similar_overlap(affix_size, size);
    return min_overlap <= std::min(affix_size, size) &&
           compute_overlap(affix, sentence, buffer) >= min_overlap;
  };
  int prefix_size = 0;
  for (size_t index = 1; index < line.size(); ++index) {
    prefix_size += line[index - 1].size;
    if (!line[index].after_boundary) continue;
    if (is_similar(line.first(index), prefix_size)) return true;
    if (is_similar(line.subspan(index), line_size - prefix_size)) return true;
  }
  return false;
}

Hash hash_template(Words words) {
  Hash hash = 0;
  int size = 0;
  for (size_t index = 0; index < words.size(); ++index) {
    if (!words[index].is_capitalised) {
      hash = extend_hash(hash, words[index].hash);
      size += words[index].size;
    } else if (index == 0 || !words[index - 1].is_capitalised) {
      hash = extend_hash(hash, 0);
    }
  }
  return size >= kMinOverlap ? hash : 0;
}

}  // namespace corpick::near_duplicates
