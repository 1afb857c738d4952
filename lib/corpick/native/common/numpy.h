// Conversion from and to NumPy arrays. Only a module.cpp includes this file.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <concepts>
#include <span>
#include <utility>
#include <vector>

#include "common/strings.h"

namespace corpick {

namespace nb = nanobind;

template <typename T, size_t Dimensions = 1>
using InputArray = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;
template <typename T>
using OutputArray = nb::ndarray<nb::numpy, T>;

// corpick.native.strings.Buffers as an argument and as a return value.
using StringsIn = std::pair<InputArray<uint8_t>, InputArray<int64_t>>;
using StringsOut = std::pair<OutputArray<uint8_t>, OutputArray<int64_t>>;

template <typename T>
std::span<const T> as_span(const InputArray<T>& array) {
  return {array.data(), array.size()};
}

template <typename T>
std::vector<T> to_vector(const InputArray<T>& array) {
  return {array.data(), array.data() + array.size()};
}

inline Strings view_strings(const StringsIn& column) {
  return {reinterpret_cast<const char*>(column.first.data()), column.second.data(),
          column.second.size() - 1};
}

// Transfers a vector's memory to NumPy, as a matrix if `column_count` is given. Requires the GIL.
template <typename T>
OutputArray<T> to_numpy(std::vector<T>&& values, size_t column_count = 0) {
  auto* storage = new std::vector<T>(std::move(values));
  nb::capsule owner(storage,
                    [](void* pointer) noexcept { delete static_cast<std::vector<T>*>(pointer); });
  if (column_count == 0) return OutputArray<T>(storage->data(), {storage->size()}, owner);
  return OutputArray<T>(storage->data(), {storage->size() / column_count, column_count}, owner);
}

inline StringsOut to_numpy(StringsBuilder&& column) {
  return {to_numpy(std::move(column.data)), to_numpy(std::move(column.offsets))};
}

// Returns task(), which runs with the GIL released.
auto call_without_gil(std::invocable auto&& task) {
  nb::gil_scoped_release gil_release;
  return task();
}

}  // namespace corpick
