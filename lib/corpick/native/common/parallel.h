// Parallel loops with dynamic scheduling.
#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <future>
#include <vector>

namespace corpick {

// Calls task(task_index, thread_index) for each index below `task_count`. Rethrows a worker's
// exception.
template <std::invocable<size_t, size_t> Task>
void parallel_for(size_t task_count, size_t thread_count, Task&& task) {
  std::atomic<size_t> next_task{0};
  auto run_worker = [&](size_t thread_index) {
    for (size_t task_index = next_task++; task_index < task_count; task_index = next_task++) {
      task(task_index, thread_index);
    }
  };
  std::vector<std::future<void>> workers;
  for (size_t thread_index = 1; thread_index < std::min(thread_count, task_count); ++thread_index) {
    workers.push_back(std::async(std::launch::async, run_worker, thread_index));
  }
  run_worker(0);
  for (auto& worker : workers) worker.get();
}

// Calls task(first, end, thread_index) on consecutive ranges of `block_size` indices below
// `task_count`.
template <std::invocable<size_t, size_t, size_t> Task>
void for_each_block(size_t task_count, size_t block_size, size_t thread_count, Task&& task) {
  parallel_for((task_count + block_size - 1) / block_size, thread_count,
               [&](size_t block, size_t thread_index) {
                 task(block * block_size, std::min(task_count, (block + 1) * block_size),
                      thread_index);
               });
}

}  // namespace corpick
