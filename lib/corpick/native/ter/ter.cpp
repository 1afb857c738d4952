#include "ter/ter.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace corpick::ter {
namespace {

// The limits of tercom and sacreBLEU.
constexpr int kMaxShiftLength = 10, kMaxShiftDistance = 50, kMaxShiftCandidates = 1000;

int size(const Line& line) { return static_cast<int>(line.size()); }

// The edit distances between all prefixes of two lines.
class DistanceMatrix {
 public:
  DistanceMatrix(const Line& line, const Line& reference)
      : width_(reference.size() + 1), cells_((line.size() + 1) * width_) {
    std::iota(cells_.begin(), cells_.begin() + width_, 0);
    for (int i = 1; i <= size(line); ++i) {
      int32_t* row = &cells_[i * width_];
      row[0] = i;
      for (int j = 1; j <= size(reference); ++j) {
        const int32_t substitution = at(i - 1, j - 1) + (line[i - 1].hash != reference[j - 1].hash);
        row[j] = std::min({substitution, at(i - 1, j) + 1, row[j - 1] + 1});
      }
    }
  }

  int32_t at(int i, int j) const { return cells_[i * width_ + j]; }
  int32_t total() const { return cells_.back(); }

 private:
  size_t width_;
  std::vector<int32_t> cells_;
};

// One minimum-cost edit sequence from a line to the reference, without shifts.
struct EditPath {
  int32_t edits;
  std::vector<int32_t> slots;
  std::vector<int> prefix_lengths;  // How many words of the line precede each reference word.
  std::vector<bool> matched, reference_matched;

  EditPath(const Line& line, const Line& reference)
      : slots(line.size()),
        prefix_lengths(reference.size() + 1),
        matched(line.size()),
        reference_matched(reference.size()) {
    const DistanceMatrix distances(line, reference);
    edits = distances.total();
    for (int i = size(line), j = size(reference); i > 0 || j > 0;) {
      const bool is_match = i > 0 && j > 0 && line[i - 1].hash == reference[j - 1].hash;
      if (i > 0 && j > 0 && distances.at(i, j) == distances.at(i - 1, j - 1) + !is_match) {
        prefix_lengths[j--] = i--;
        slots[i] = 2 * j + 1;
        matched[i] = reference_matched[j] = is_match;
      } else if (i > 0 && distances.at(i, j) == distances.at(i - 1, j) + 1) {
        slots[--i] = 2 * j;
      } else {
        prefix_lengths[j--] = i;
      }
    }
  }
};

// Moves the words in [start, end) before word `destination`, which lies outside that range.
Line apply_shift(Line line, int start, int end, int destination) {
  const auto first = line.begin();
  if (destination < start) {
    std::rotate(first + destination, first + start, first + end);
  } else {
    std::rotate(first + start, first + end, first + destination);
  }
  return line;
}

// Calls visit(start, end, destination) for each run that also occurs in the reference, and is
// unmatched in both.
template <typename Visitor>
void for_each_shift(const Line& line, const Line& reference, const EditPath& path,
                    Visitor&& visit) {
  for (int i = 0; i < size(line); ++i) {
    const int last = std::min(size(reference) - 1, i + kMaxShiftDistance);
    for (int j = std::max(0, i - kMaxShiftDistance); j <= last; ++j) {
      const int max_length = std::min({kMaxShiftLength, size(line) - i, size(reference) - j});
      bool has_line_error = false, has_reference_error = false;
      for (int n = 0; n < max_length && line[i + n].hash == reference[j + n].hash; ++n) {
        has_line_error |= !path.matched[i + n];
        has_reference_error |= !path.reference_matched[j + n];
        for (int k = j; has_line_error && has_reference_error && k <= j + n + 1; ++k) {
          const int destination = path.prefix_lengths[k];
          const bool is_repeat = k > j && destination == path.prefix_lengths[k - 1];
          if (!is_repeat && (destination < i || destination > i + n + 1)) {
            visit(i, i + n + 1, destination);
          }
        }
      }
    }
  }
}

}  // namespace

Alignment align_line(Line line, const Line& reference) {
  for (int32_t shift_count = 0, candidate_count = 0;; ++shift_count) {
    EditPath path(line, reference);
    std::tuple<int, int> best{0, kMaxShiftLength};  // The gain, and then the length.
    Line best_line;
    for_each_shift(line, reference, path, [&](int start, int end, int destination) {
      if (++candidate_count > kMaxShiftCandidates) return;
      Line candidate = apply_shift(line, start, end, destination);
      const std::tuple<int, int> rank{path.edits - DistanceMatrix(candidate, reference).total(),
                                      end - start};
      if (rank > best) std::tie(best, best_line) = std::tie(rank, candidate);
    });
    if (best_line.empty()) {
      return {std::move(line), std::move(path.slots), shift_count + path.edits};
    }
    line = std::move(best_line);
  }
}

}  // namespace corpick::ter
