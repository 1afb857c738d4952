// MurmurHash3_x64_128 with seed 0 (Austin Appleby's public-domain algorithm), little-endian.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace corpick::text {

using Digest = std::array<uint64_t, 2>;

namespace murmur {

constexpr uint64_t kC1 = 0x87c37b91114253d5ULL;
constexpr uint64_t kC2 = 0x4cf5ad432745937fULL;

inline uint64_t scramble_low(uint64_t word) { return std::rotl(word * kC1, 31) * kC2; }
inline uint64_t scramble_high(uint64_t word) { return std::rotl(word * kC2, 33) * kC1; }

inline uint64_t finalise_hash(uint64_t value) {
  value = (value ^ value >> 33) * 0xff51afd7ed558ccdULL;
  value = (value ^ value >> 33) * 0xc4ceb9fe1a85ec53ULL;
  return value ^ value >> 33;
}

inline Digest compute_digest(std::string_view text) {
  uint64_t low = 0, high = 0;
  size_t offset = 0;
  for (uint64_t block[2]; offset + 16 <= text.size(); offset += 16) {
    std::memcpy(block, text.data() + offset, 16);
    low = (std::rotl(low ^ scramble_low(block[0]), 27) + high) * 5 + 0x52dce729;
    high = (std::rotl(high ^ scramble_high(block[1]), 31) + low) * 5 + 0x38495ab5;
  }
  uint64_t tail[2] = {0, 0};
  std::memcpy(tail, text.data() + offset, text.size() - offset);
  low ^= scramble_low(tail[0]) ^ text.size();
  high ^= scramble_high(tail[1]) ^ text.size();
  low += high;
  high = finalise_hash(high + low);
  low = finalise_hash(low) + high;
  return {low, high + low};
}

}  // namespace murmur
}  // namespace corpick::text
