#include "alignment/aligner.h"

#include <algorithm>
#include <string>

#include "alignment/hmm.h"
#include "alignment/symmetrise.h"

namespace corpick::alignment {
namespace {

// A word stays unaligned unless one of its links has a higher posterior.
constexpr float kMinPosterior = 0.2f;

// Selects each word's most probable link (the leftmost on a tie), then symmetrises the two
// directions.
std::string decode_links(const Posteriors<Hmm>& posteriors, size_t row_count, size_t column_count) {
  DirectionalAlignment forward(column_count, kUnaligned), backward(row_count, kUnaligned);
  std::vector<float> column_maximum(column_count, kMinPosterior);
  for (size_t i = 0; i < row_count; ++i) {
    float row_maximum = kMinPosterior;
    for (size_t j = 0; j < column_count; ++j) {
      const float posterior = posteriors.get_mean_posterior(i, j);
      if (posterior > row_maximum) {
        row_maximum = posterior;
        backward[i] = static_cast<uint8_t>(j);
      }
      if (posterior > column_maximum[j]) {
        column_maximum[j] = posterior;
        forward[j] = static_cast<uint8_t>(i);
      }
    }
  }
  return symmetrise_links(forward, backward);
}

}  // namespace

Aligner::Aligner(const Strings& source, const Strings& target, const Model& base_model,
                 const Parameters& parameters, size_t thread_count)
    : bitext(source, target),
      counts(bitext, base_model),
      parameters_(parameters),
      thread_posteriors_(std::max<size_t>(thread_count, 1),
                         Posteriors<Model2>(bitext, counts, parameters)) {}

// The two directions share one table, where a link counts the mean of its two posteriors. With a
// product or a minimum, only one of the words that a compound translates would get any count.
void Aligner::run_em_iteration() {
  for_each_pair(bitext, thread_posteriors_.size(), [&](size_t row, size_t thread_index) {
    if (!counts.is_new[row]) return;
    Posteriors<Model2>& posteriors = thread_posteriors_[thread_index];
    posteriors.compute_posteriors(row);
    const Cell* cell = bitext.get_grid(row);
    const size_t row_count = bitext.source[row].size(), column_count = bitext.target[row].size();
    for (size_t i = 0; i < row_count; ++i) {
      for (size_t j = 0; j < column_count; ++j) {
        counts.add_posterior(*cell++, posteriors.get_mean_posterior(i, j));
      }
    }
  });
  counts.run_m_step();
}

StringsBuilder Aligner::align_pairs() const {
  std::vector thread_posteriors(thread_posteriors_.size(),
                                Posteriors<Hmm>(bitext, counts, parameters_));
  std::vector<std::string> alignments(bitext.size());
  for_each_pair(bitext, thread_posteriors_.size(), [&](size_t row, size_t thread_index) {
    Posteriors<Hmm>& posteriors = thread_posteriors[thread_index];
    posteriors.compute_posteriors(row);
    alignments[row] =
        decode_links(posteriors, bitext.source[row].size(), bitext.target[row].size());
  });
  StringsBuilder column;
  for (const std::string& alignment : alignments) {
    column.append(alignment);
    column.end_string();
  }
  return column;
}

}  // namespace corpick::alignment
