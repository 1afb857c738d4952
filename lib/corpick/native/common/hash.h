// 64-bit hashes that identify words and phrases, so that executors need no shared vocabulary.
// Stored models contain these values: changing a function here changes the store's format.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace corpick {

using Hash = uint64_t;

// A bijection in which every input bit affects every output bit (the SplitMix64 finaliser).
inline Hash mix_bits(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9ULL;
  value = (value ^ (value >> 27)) * 0x94d049bb133111ebULL;
  return value ^ (value >> 31);
}

// The hash of a sequence, from the hash of its prefix (0 when empty) and its last element.
inline Hash extend_hash(Hash prefix_hash, uint64_t element) {
  return mix_bits(prefix_hash * 0x9e3779b97f4a7c15ULL + element + 1);
}

inline Hash hash_bytes(std::string_view text) {
  Hash hash = text.size();
  size_t offset = 0;
  for (; offset + 8 <= text.size(); offset += 8) {
    uint64_t block;
    std::memcpy(&block, text.data() + offset, 8);
    hash = extend_hash(hash, block);
  }
  uint64_t tail = 0;
  for (; offset < text.size(); ++offset) tail = tail << 8 | static_cast<uint8_t>(text[offset]);
  return extend_hash(hash, tail);
}

}  // namespace corpick
