#include "tuning/envelope.h"

#include <algorithm>

namespace corpick::tuning {
namespace {

// A hypothesis's score as a function of the step.
struct Line {
  double intercept, slope;
  int64_t row;

  double evaluate(double step) const { return intercept + step * slope; }
};

Line find_highest(const Line* begin, const Line* end, double step) {
  return *std::max_element(begin, end, [step](const Line& first_line, const Line& second_line) {
    return first_line.evaluate(step) < second_line.evaluate(step) ||
           (first_line.evaluate(step) == second_line.evaluate(step) &&
            first_line.row > second_line.row);
  });
}

// Adds the breakpoints between two lines of the envelope. As in Quickhull, any line between them
// must be above both at their intersection, which eliminates most lines without sorting.
void add_breakpoints(Line left, Line right, Line* begin, Line* end, Envelope& envelope) {
  const double step = (left.intercept - right.intercept) / (right.slope - left.slope);
  const double height = left.evaluate(step);
  end = std::partition(begin, end, [&](const Line& line) {
    return line.evaluate(step) > height && left.slope < line.slope && line.slope < right.slope;
  });
  if (begin == end) {
    envelope.steps.push_back(step);
    envelope.previous_row.push_back(left.row);
    envelope.next_row.push_back(right.row);
    return;
  }
  const Line middle = find_highest(begin, end, step);
  add_breakpoints(left, middle, begin, end, envelope);
  add_breakpoints(middle, right, begin, end, envelope);
}

}  // namespace

Envelope compute_upper_envelope(const NBestLists& lists, const double* weights,
                                const double* direction, double max_step) {
  Envelope envelope;
  std::vector<Line> lines;
  for (size_t sentence = 0; sentence < lists.sentence_count; ++sentence) {
    lines.resize(lists.end(sentence) - lists.begin(sentence));
    int64_t row = lists.begin(sentence);
    for (Line& line : lines) {
      line = {lists.compute_score(row, weights), lists.compute_score(row, direction), row};
      ++row;
    }
    Line *begin = lines.data(), *end = begin + lines.size();
    const Line left = find_highest(begin, end, -max_step),
               right = find_highest(begin, end, max_step);
    envelope.initial_row.push_back(left.row);
    if (left.slope < right.slope) add_breakpoints(left, right, begin, end, envelope);
  }
  return envelope;
}

}  // namespace corpick::tuning
