#include "decoder/n_best.h"

#include <algorithm>

namespace corpick::decoder {

NBestExtractor::NBestExtractor(const Lattice& lattice, const Lexicon& lexicon,
                               const TranslationOptions& options)
    : lattice_(lattice), lexicon_(lexicon), options_(options) {}

bool NBestExtractor::find_path(uint32_t rank, std::vector<const Edge*>& edges) {
  const uint32_t goal =
      find_or_add_vertex(static_cast<uint32_t>(lattice_.nodes.size() - 1), kMonotone);
  requests_.push_back({goal, rank});
  while (!requests_.empty()) {
    const Request request = requests_.back();
    if (vertices_[request.vertex].is_resolved(request.rank)) {
      requests_.pop_back();
    } else {
      advance_vertex(request.vertex);
    }
  }
  if (rank >= vertices_[goal].paths.size()) return false;
  edges.clear();
  for (Path path = vertices_[goal].paths[rank]; path.edge != kNoEdge;) {
    edges.push_back(&lattice_.edges[path.edge]);
    path = vertices_[path.start].paths[path.rank];
  }
  std::ranges::reverse(edges);
  return true;
}

// Returns the vertex's id, creating the vertex on first use.
uint32_t NBestExtractor::find_or_add_vertex(uint32_t node, size_t orientation) {
  const uint32_t vertex_id = vertex_ids_.insert(uint64_t{node} * kOrientationCount + orientation);
  if (vertex_id < vertices_.size()) return vertex_id;
  Vertex& created = vertices_.emplace_back();
  if (node == 0) created.paths.push_back({0, kNoEdge});
  const bool is_final = node + 1 == lattice_.nodes.size();
  for (uint32_t index = lattice_.nodes[node].edge; index != kNoEdge;
       index = lattice_.edges[index].next_sibling) {
    const Edge& edge = lattice_.edges[index];
    const float next = is_final ? 0 : options_[edge.option].next[orientation];
    created.queue.push_back({edge.score + next, index});
  }
  std::ranges::make_heap(created.queue, std::less{});
  return vertex_id;
}

// Resolves the path at the top of a vertex's queue, or requests the prefix that it depends on.
void NBestExtractor::advance_vertex(uint32_t vertex_id) {
  Path path = vertices_[vertex_id].queue.front();
  const Edge& edge = lattice_.edges[path.edge];
  if (path.start == kUnvisited) path.start = find_or_add_vertex(edge.from, edge.orientation);
  const Vertex& start = vertices_[path.start];
  if (!start.is_resolved(path.rank)) return requests_.push_back({path.start, path.rank});

  Vertex& current = vertices_[vertex_id];
  std::ranges::pop_heap(current.queue, std::less{});
  current.queue.pop_back();
  if (path.rank >= start.paths.size()) return;
  if (path.is_upper_bound) {
    path.score -= start.paths[path.rank - 1].score - start.paths[path.rank].score;
  } else {
    const StringHash& phrase = lexicon_.string_hashes[options_[edge.option].target_id];
    path.string_hash = phrase.append_to(start.paths[path.rank].string_hash);
    const size_t known_count = string_hashes_.size();
    if (string_hashes_.insert(extend_hash(path.string_hash, vertex_id)) == known_count) {
      current.paths.push_back(path);
    }
    ++path.rank;
  }
  path.is_upper_bound = !path.is_upper_bound;
  current.queue.push_back(path);
  std::ranges::push_heap(current.queue, std::less{});
}

}  // namespace corpick::decoder
