// Lazy greedy selection of lines.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <queue>
#include <utility>
#include <vector>

namespace corpick {

// Repeatedly selects the line with the highest gain minus its group's cost; ties go to the earlier
// line. A selection can only lower gains, so a line at the top of its group's queue whose gain is
// unchanged is that group's best, and the order is exact. Lines with no gain are omitted.
template <typename Objective>
std::vector<int64_t> select_greedily(Objective objective, int64_t line_count, size_t max_count) {
  using Entry = std::pair<double, int64_t>;  // (gain, -line)
  std::map<int, std::priority_queue<Entry>> queues;
  for (int64_t line = 0; line < line_count; ++line) {
    const double gain = objective.compute_gain(line);
    if (gain > 0) queues[objective.get_group(line)].emplace(gain, -line);
  }
  std::vector<int64_t> selected;
  while (selected.size() < max_count) {
    Entry best{std::numeric_limits<double>::lowest(), 0};
    std::priority_queue<Entry>* best_queue = nullptr;
    for (auto& [group, queue] : queues) {
      const double cost = objective.compute_cost(group);
      while (!queue.empty() && best < Entry(queue.top().first - cost, queue.top().second)) {
        const Entry updated(objective.compute_gain(-queue.top().second), queue.top().second);
        if (updated == queue.top()) {
          best = {updated.first - cost, updated.second};
          best_queue = &queue;
          break;
        }
        queue.pop();
        if (updated.first > 0) queue.push(updated);
      }
    }
    if (!best_queue) break;
    best_queue->pop();
    selected.push_back(-best.second);
    objective.select_line(-best.second);
  }
  return selected;
}

}  // namespace corpick
