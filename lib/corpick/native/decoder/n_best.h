// Lazy extraction of the n best distinct strings from a lattice (Huang and Chiang 2005). Duplicates
// are removed at every node, so the segmentations of one string never multiply.
#pragma once

#include <vector>

#include "common/key_index.h"
#include "decoder/lattice.h"
#include "decoder/options.h"

namespace corpick::decoder {

class NBestExtractor {
 public:
  NBestExtractor(const Lattice& lattice, const Lexicon& lexicon, const TranslationOptions& options);

  // Writes the edges of the path of rank `rank`, in order. Returns false if there is none.
  bool find_path(uint32_t rank, std::vector<const Edge*>& edges);

 private:
  static constexpr uint32_t kUnvisited = UINT32_MAX;

  // The path of rank `rank` to the edge's start vertex, followed by the edge.
  struct Path {
    float score;
    uint32_t edge;
    uint32_t rank = 0;
    uint32_t start = kUnvisited;  // The vertex that the edge leaves.
    Hash string_hash = 0;
    bool is_upper_bound = false;  // The score is still that of the previous rank.

    bool operator<(const Path& other) const {
      return score < other.score || (score == other.score && edge > other.edge);
    }
  };

  // The paths to a node, ranked for one orientation of the next phrase.
  struct Vertex {
    std::vector<Path> paths;
    std::vector<Path> queue;  // A heap, with the next path along each edge.

    bool is_resolved(uint32_t rank) const { return rank < paths.size() || queue.empty(); }
  };

  struct Request {
    uint32_t vertex, rank;
  };

  uint32_t find_or_add_vertex(uint32_t node, size_t orientation);
  void advance_vertex(uint32_t vertex_id);

  const Lattice& lattice_;
  const Lexicon& lexicon_;
  const TranslationOptions& options_;
  KeyIndex vertex_ids_, string_hashes_;
  std::vector<Vertex> vertices_;
  std::vector<Request>
      requests_;  // An explicit stack: recursion would overflow on a long sentence.
};

}  // namespace corpick::decoder
