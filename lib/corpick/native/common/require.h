// Argument validation. nanobind translates the exception to a ValueError.
#pragma once

#include <stdexcept>

namespace corpick {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace corpick
