// An open-addressing hash table that assigns consecutive ids to 64-bit keys in insertion order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "common/hash.h"

namespace corpick {

class KeyIndex {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  explicit KeyIndex(size_t expected_size = 0)
      : slots_(std::bit_ceil(std::max(16uz, 2 * expected_size))) {}

  size_t size() const { return size_; }

  uint32_t find(uint64_t key) const { return slots_[find_slot(key)].id; }

  // Returns the key's id, which for a new key equals size() before the call.
  uint32_t insert(uint64_t key) {
    if (2 * size_ >= slots_.size()) double_capacity();
    Slot& slot = slots_[find_slot(key)];
    if (slot.id == kAbsent) slot = {key, static_cast<uint32_t>(size_++)};
    return slot.id;
  }

 private:
  struct Slot {
    uint64_t key = 0;
    uint32_t id = kAbsent;
  };

  size_t find_slot(uint64_t key) const {
    const size_t mask = slots_.size() - 1;
    size_t index = mix_bits(key) & mask;
    while (slots_[index].id != kAbsent && slots_[index].key != key) index = (index + 1) & mask;
    return index;
  }

  void double_capacity() {
    std::vector<Slot> old_slots(2 * slots_.size());
    old_slots.swap(slots_);
    for (const Slot& slot : old_slots) {
      if (slot.id != kAbsent) slots_[find_slot(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace corpick
