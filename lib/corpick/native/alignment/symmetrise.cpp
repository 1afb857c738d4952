#include "alignment/symmetrise.h"

#include <algorithm>
#include <bitset>
#include <utility>
#include <vector>

namespace corpick::alignment {
namespace {

using Link = std::pair<uint8_t, uint8_t>;

class AlignmentMatrix {
 public:
  explicit AlignmentMatrix(size_t source_length) : rows_(source_length + 2) {}

  void add_link(Link link) {
    rows_[link.first + 1].set(link.second + 1);
    sources_.set(link.first);
    targets_.set(link.second);
    links_.push_back(link);
  }

  int count_unaligned_words(Link link) const {
    return !sources_[link.first] + !targets_[link.second];
  }

  bool has_neighbour(Link link) const {
    const Row adjacent_rows = rows_[link.first] | rows_[link.first + 1] | rows_[link.first + 2];
    return adjacent_rows[link.second] || adjacent_rows[link.second + 1] ||
           adjacent_rows[link.second + 2];
  }

  std::string to_bytes() {
    std::ranges::sort(links_);
    std::string bytes;
    for (const auto& [source, target] : links_) {
      bytes.push_back(static_cast<char>(source));
      bytes.push_back(static_cast<char>(target));
    }
    return bytes;
  }

 private:
  using Row = std::bitset<kMaxLength + 2>;

  std::vector<Row> rows_;  // padded with an empty row or column on each side
  Row sources_;
  Row targets_;
  std::vector<Link> links_;
};

void grow_diagonally(AlignmentMatrix& links, std::vector<Link> candidates) {
  std::ranges::sort(candidates);
  for (bool changed = true; changed;) {
    changed = false;
    for (Link link : candidates) {
      if (links.count_unaligned_words(link) == 0 || !links.has_neighbour(link)) continue;
      links.add_link(link);
      changed = true;
    }
  }
}

}  // namespace

std::string symmetrise_links(const DirectionalAlignment& forward,
                             const DirectionalAlignment& backward) {
  AlignmentMatrix links(backward.size());
  std::vector<Link> one_way_links;
  for (size_t j = 0; j < forward.size(); ++j) {
    if (forward[j] == kUnaligned) continue;
    if (backward[forward[j]] == j) {
      links.add_link({forward[j], j});
    } else {
      one_way_links.emplace_back(forward[j], j);
    }
  }
  for (size_t i = 0; i < backward.size(); ++i) {
    if (backward[i] != kUnaligned && forward[backward[i]] != i) {
      one_way_links.emplace_back(i, backward[i]);
    }
  }
  grow_diagonally(links, one_way_links);
  for (Link link : one_way_links) {
    if (links.count_unaligned_words(link) == 2) links.add_link(link);
  }
  return links.to_bytes();
}

}  // namespace corpick::alignment
