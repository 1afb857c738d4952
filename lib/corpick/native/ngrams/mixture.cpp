#include "ngrams/mixture.h"

#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "ngrams/child_index.h"
#include "ngrams/union.h"

namespace corpick::ngrams {
namespace {

// A component's row and log probability for an n-gram of the union.
struct ComponentScore {
  Row row;
  float log_probability;
};

// Calls visit(level, row of the union, score) for every n-gram of the union.
template <typename Visitor>
void score_union(const Component& component, const std::vector<Order>& orders, size_t thread_count,
                 Visitor&& visit) {
  std::vector<ComponentScore> lower{{0, 0}};
  for (size_t level = 0; level < orders.size(); ++level) {
    const Order& order = orders[level];
    const OrderView component_order = component.order(level);
    const ChildIndex children(component_order.context, component_order.word, component_order.size,
                              level == 0 ? 1 : component.order(level - 1).size);
    std::vector<ComponentScore> scores(level + 1 < orders.size() ? order.size() : 0);
    for_each_block(
        order.size(), kRowsPerBlock, thread_count, [&](size_t first, size_t end, size_t) {
          for (size_t index = first; index < end; ++index) {
            const Row context = lower[order.context[index]].row;
            const Row row = children.find(context, component.to_component_word(order.word[index]));
            const float lower_order_value =
                row == kAbsent ? lower[order.suffix[index]].log_probability : 0;
            const float value = component.compute_log_probability(level, order.word[index], context,
                                                                  row, lower_order_value);
            visit(level, index, ComponentScore{row, value});
            if (!scores.empty()) scores[index] = {row, value};
          }
        });
    lower = std::move(scores);
  }
}

// backoff(h) = (1 - sum p(w|h)) / (1 - sum p(w|shorter h)), over the words w listed after h.
void compute_backoffs(Order& order, Order& lower) {
  constexpr double kMinMass = 1e-7;  // The remaining mass when every word is listed.
  lower.backoff.assign(lower.size(), 1);
  order.for_each_context([&](Row context, size_t first, size_t end) {
    double remaining_mass = 1, lower_remaining_mass = 1;
    for (size_t row = first; row < end; ++row) {
      remaining_mass -= order.probability[row];
      lower_remaining_mass -= lower.probability[order.suffix[row]];
    }
    lower.backoff[context] =
        std::max(remaining_mass, kMinMass) / std::max(lower_remaining_mass, kMinMass);
  });
  release_memory(order.suffix);
}

// The union's n-grams, each with a probability of 0.
std::vector<Order> build_zeroed_union(const std::vector<Component>& components, size_t weight_count,
                                      size_t thread_count) {
  if (components.empty() || components.size() != weight_count) {
    throw std::invalid_argument("a mixture requires at least one model, and one weight per model");
  }
  size_t level_count = 0;
  for (const Component& component : components) {
    level_count = std::max(level_count, component.level_count());
  }
  std::vector<Order> orders = build_union(components, level_count, thread_count);
  for (Order& order : orders) order.probability.resize(order.size());
  return orders;
}

}  // namespace

std::vector<Order> mix_linear(const std::vector<Component>& components,
                              const std::vector<double>& weights, size_t thread_count) {
  std::vector<Order> orders = build_zeroed_union(components, weights.size(), thread_count);
  for (size_t component_index = 0; component_index < components.size(); ++component_index) {
    score_union(components[component_index], orders, thread_count,
                [&](size_t level, size_t index, ComponentScore component_score) {
                  orders[level].probability[index] +=
                      weights[component_index] *
                      std::exp(std::numbers::ln10_v<float> * component_score.log_probability);
                });
  }
  const size_t level_count = orders.size();
  for (size_t level = level_count - 1; level > 0; --level) {
    compute_backoffs(orders[level], orders[level - 1]);
  }
  parallel_for(level_count, thread_count,
               [&](size_t level, size_t) { orders[level].take_logarithms(); });
  return orders;
}

std::vector<Order> mix_log_linear(const std::vector<Component>& components,
                                  const std::vector<double>& exponents, size_t thread_count) {
  std::vector<Order> orders = build_zeroed_union(components, exponents.size(), thread_count);
  for (size_t level = 0; level + 1 < orders.size(); ++level) {
    orders[level].backoff.assign(orders[level].size(), 0);
  }
  for (size_t component_index = 0; component_index < components.size(); ++component_index) {
    const Component& component = components[component_index];
    score_union(component, orders, thread_count,
                [&](size_t level, size_t index, ComponentScore component_score) {
                  orders[level].probability[index] +=
                      exponents[component_index] * component_score.log_probability;
                  if (component_score.row != kAbsent && level + 1 < component.level_count()) {
                    orders[level].backoff[index] +=
                        exponents[component_index] *
                        component.order(level).log_backoff[component_score.row];
                  }
                });
  }
  return orders;
}

}  // namespace corpick::ngrams
