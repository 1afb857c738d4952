// The search graph.
#pragma once

#include <cstdint>
#include <vector>

#include "decoder/coverage.h"
#include "decoder/language_model.h"

namespace corpick::decoder {

constexpr uint32_t kNoEdge = UINT32_MAX;

// One phrase added to the partial translations of a node.
struct Edge {
  uint32_t from;
  uint32_t option;
  uint32_t next_sibling;  // Another edge into the same node, or kNoEdge.
  float score;            // The best score of a path that ends here, without the option's `next`.
  float log_probability;
  int16_t jump;  // From the end of the previous source phrase to the start of this one.
  uint8_t orientation;
};

// Recombined hypotheses, which have the same coverage and language model state. Their last phrases
// may differ in reordering scores, so the node has a best score for each orientation that the next
// phrase can take.
struct Node {
  Coverage coverage;
  State state = kNoHistory;
  uint32_t edge = kNoEdge;  // The first of the edges that lead here.
  float score[kOrientationCount] = {};
  bool next_has_same_coverage = false;  // The next node of the lattice has the same coverage.
};

// Paths run from the first node to the last, which are the same for an empty sentence.
struct Lattice {
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

}  // namespace corpick::decoder
