#include "near_duplicates/searches.h"

#include <algorithm>
#include <numeric>

namespace corpick::near_duplicates {
namespace {

// These limits keep clustering time linear in the pair count, however repetitive the pairs are.
constexpr uint32_t kMaxPostings = 32;
constexpr size_t kMaxLinks = 8;
constexpr uint32_t kMaxLeaders = 16;

using Links = std::vector<std::vector<uint32_t>>;

// Links each sentence to the earlier one with the same words, also recorded in `exact_matches`, or
// else to the first kMaxLinks earlier ones of which it is a near duplicate.
void add_links(const Strings& sentences, const CharacterEntry* character_table, Links& links,
               std::vector<int64_t>& exact_matches) {
  DuplicateFinder finder(sentences, character_table, kMaxPostings);
  for (uint32_t row = 0; row < sentences.size(); ++row) {
    if (finder.get_representative(row) != row) {
      links[row].push_back(exact_matches[row] = finder.get_representative(row));
      continue;
    }
    std::vector<uint32_t>& candidates = finder.find_candidates(sentences[row], row);
    std::ranges::sort(candidates);
    const size_t max_link_count = links[row].size() + kMaxLinks;
    for (size_t index = 0; index < candidates.size() && links[row].size() < max_link_count;
         ++index) {
      if (finder.compute_similarity(candidates[index]) > 0) links[row].push_back(candidates[index]);
    }
  }
}

}  // namespace

std::vector<int64_t> find_nearest(const Strings& lines, const Strings& sentences,
                                  const CharacterEntry* character_table) {
  DuplicateFinder finder(sentences, character_table);
  std::vector<int64_t> matches(lines.size(), -1);
  for (size_t row = 0; row < lines.size(); ++row) {
    double best = 0;
    for (const uint32_t sentence : finder.find_candidates(lines[row])) {
      const double similarity = finder.compute_similarity(sentence);
      if (similarity > best || (similarity == best && sentence < matches[row])) {
        best = similarity;
        matches[row] = sentence;
      }
      if (best == 1) break;
    }
  }
  return matches;
}

std::vector<int64_t> find_duplicates(const Strings& lines, const Strings& sentences,
                                     const CharacterEntry* character_table, size_t max_count) {
  DuplicateFinder finder(sentences, character_table);
  Links matches(sentences.size());
  for (uint32_t row = 0; row < lines.size(); ++row) {
    for (const uint32_t sentence : finder.find_candidates(lines[row])) {
      if (matches[sentence].size() < max_count && finder.compute_similarity(sentence) > 0) {
        matches[sentence].push_back(row);
      }
    }
  }
  std::vector<int64_t> rows;
  for (uint32_t sentence = 0; sentence < sentences.size(); ++sentence) {
    for (const uint32_t line : matches[finder.get_representative(sentence)]) {
      rows.insert(rows.end(), {sentence, line});
    }
  }
  return rows;
}

// Leader clustering. A pair joins the cluster of a pair with an identical side, or else of a leader
// of which it is a near duplicate, or else becomes a leader. Its other links merge clusters with at
// most kMaxLeaders leaders in total, which bounds chains of near duplicates.
std::vector<int64_t> cluster_pairs(const Strings& sources, const Strings& targets,
                                   const CharacterEntry* character_table) {
  Links links(sources.size());
  std::vector<int64_t> exact_matches(sources.size(), -1), parents(sources.size());
  for (const Strings& side : {targets, sources}) {
    add_links(side, character_table, links, exact_matches);
  }
  std::ranges::iota(parents, 0);
  const auto find_root = [&](int64_t row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  std::vector<bool> is_leader(sources.size());
  std::vector<uint32_t> leader_counts(sources.size());
  for (uint32_t row = 0; row < sources.size(); ++row) {
    const auto& neighbours = links[row];
    const auto leader =
        std::ranges::find_if(neighbours, [&](auto neighbour) { return is_leader[neighbour]; });
    if (exact_matches[row] >= 0) {
      parents[row] = exact_matches[row];
    } else if (leader != neighbours.end()) {
      parents[row] = *leader;
    } else {
      leader_counts[row] = is_leader[row] = true;
    }
    for (const uint32_t other : neighbours) {
      const auto [first, second] = std::minmax({find_root(row), find_root(other)});
      if (first == second || leader_counts[first] + leader_counts[second] > kMaxLeaders) continue;
      parents[second] = first;
      leader_counts[first] += leader_counts[second];
    }
  }
  for (size_t row = 0; row < parents.size(); ++row) parents[row] = find_root(row);
  return parents;
}

}  // namespace corpick::near_duplicates
