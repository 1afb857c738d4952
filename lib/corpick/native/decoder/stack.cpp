#include "decoder/stack.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "common/hash.h"

namespace corpick::decoder {
namespace {

constexpr uint32_t kEmpty = UINT32_MAX;

// An integer that is smaller for a higher score.
uint32_t to_descending_key(float score) {
  const auto bits = std::bit_cast<uint32_t>(score);
  return bits >> 31 ? bits : ~bits & 0x7fffffff;
}

}  // namespace

void Stack::reset_table(size_t max_node_count) {
  nodes_.clear();
  slots_.assign(std::bit_ceil(4 * max_node_count), {0, kEmpty});
}

Node& Stack::find_or_add_node(const Coverage& coverage, State state) {
  constexpr float kLowestScore = std::numeric_limits<float>::lowest();
  const uint64_t key = uint64_t{coverage.make_key()} << 32 | state;
  const size_t mask = slots_.size() - 1;
  size_t index = mix_bits(key) & mask;
  while (slots_[index].node != kEmpty && slots_[index].key != key) index = (index + 1) & mask;
  if (slots_[index].node != kEmpty) return nodes_[slots_[index].node];
  slots_[index] = {key, static_cast<uint32_t>(nodes_.size())};
  Node& created = nodes_.emplace_back();
  created.coverage = coverage;
  created.state = state;
  std::fill_n(created.score, kOrientationCount, kLowestScore);
  return created;
}

void Stack::append_sorted_nodes(std::vector<Node>& nodes) {
  ranked_.resize(nodes_.size());
  for (uint32_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    const Orientation likely_orientation =
        node.coverage.end == node.coverage.first_gap ? kMonotone : kDiscontinuous;
    ranked_[index] = {uint64_t{node.coverage.make_key()} << 32 |
                          to_descending_key(node.score[likely_orientation]),
                      index};
  }
  std::ranges::sort(ranked_);
  for (size_t index = 0; index < ranked_.size(); ++index) {
    nodes.push_back(nodes_[ranked_[index].node]);
    nodes.back().next_has_same_coverage =
        index + 1 < ranked_.size() && ranked_[index].key >> 32 == ranked_[index + 1].key >> 32;
  }
}

}  // namespace corpick::decoder
