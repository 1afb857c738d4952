// The priority queue of cube pruning for one stack. The cells' scores are only estimates, so
// buckets serve as well as a heap, and take constant time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

namespace corpick::decoder {

// A cell of a cube, whose axes are the nodes of one coverage and the options of one span.
struct CubeCell {
  // The estimated score of a whole translation, before the language model scores the option in its
  // context.
  float estimate;
  uint32_t node, option, span;
};

// Add the cubes' corners, then call pop_best(). Cells that are `margin` below the best are dropped.
class BucketQueue {
 public:
  explicit BucketQueue(float margin) : margin_(margin) {}

  void add_corner(const CubeCell& corner) {
    best_ = std::max(best_, corner.estimate);
    if (best_ - corner.estimate < margin_) entries_.push_back({corner, kNone});
  }

  // Calls visit(cell, push) for up to `limit` cells, best first. It may push more cells.
  template <typename Visitor>
  void pop_best(size_t limit, Visitor&& visit) {
    std::array<uint32_t, kBucketCount + 1> heads;  // The last is an overflow bucket, never read.
    heads.fill(kNone);
    const float scale = kBucketCount / margin_;
    int current_bucket = 0;
    const auto link_entry = [&](uint32_t index) {
      const float bucket = (best_ - entries_[index].cell.estimate) * scale;
      uint32_t& head =
          heads[static_cast<int>(std::clamp<float>(bucket, current_bucket, kBucketCount))];
      entries_[index].next = head;
      head = index;
    };
    const auto push = [&](const CubeCell& cell) {
      Entry& entry = entries_.emplace_back();
      entry.cell = cell;
      link_entry(static_cast<uint32_t>(entries_.size() - 1));
    };
    for (auto index = static_cast<uint32_t>(entries_.size()); index-- > 0;) link_entry(index);
    for (; current_bucket < kBucketCount && limit > 0; ++current_bucket) {
      for (; heads[current_bucket] != kNone && limit > 0; --limit) {
        const Entry entry = entries_[heads[current_bucket]];
        heads[current_bucket] = entry.next;
        visit(entry.cell, push);
      }
    }
    entries_.clear();
    best_ = std::numeric_limits<float>::lowest();
  }

 private:
  static constexpr int kBucketCount = 64;
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Entry {
    CubeCell cell;
    uint32_t next;  // The next entry in the same bucket.
  };

  float margin_;
  float best_ = std::numeric_limits<float>::lowest();
  std::vector<Entry> entries_;
};

}  // namespace corpick::decoder
