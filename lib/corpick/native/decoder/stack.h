// The nodes that cover one number of words, while edges are still being added to them.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "decoder/lattice.h"

namespace corpick::decoder {

class Stack {
 public:
  // Empties the stack and sizes its hash table for `max_node_count`.
  void reset_table(size_t max_node_count);

  // Recombination: there is one node for each coverage and state.
  Node& find_or_add_node(const Coverage& coverage, State state);

  // Appends the nodes to a lattice's, by coverage and then best first.
  void append_sorted_nodes(std::vector<Node>& nodes);

 private:
  struct KeyedNode {
    uint64_t key;
    uint32_t node;

    auto operator<=>(const KeyedNode&) const = default;
  };

  std::vector<Node> nodes_;
  std::vector<KeyedNode> slots_;  // An open-addressing hash table into `nodes_`.
  std::vector<KeyedNode> ranked_;
};

}  // namespace corpick::decoder
