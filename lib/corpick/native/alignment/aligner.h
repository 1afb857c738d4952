// EM training on a bitext, initialised from a stored model, and the resulting word alignment.
#pragma once

#include <vector>

#include "alignment/bitext.h"
#include "alignment/counts.h"
#include "alignment/model.h"
#include "alignment/model2.h"
#include "alignment/posteriors.h"
#include "common/strings.h"

namespace corpick::alignment {

class Aligner {
 public:
  Aligner(const Strings& source, const Strings& target, const Model& base_model,
          const Parameters& parameters, size_t thread_count);

  // Pairs that the base model has already counted are not counted again.
  void run_em_iteration();

  // Each pair's links, under an HMM with the translation probabilities estimated by EM.
  StringsBuilder align_pairs() const;

  const Bitext bitext;
  Counts counts;

 private:
  Parameters parameters_;
  std::vector<Posteriors<Model2>> thread_posteriors_;
};

}  // namespace corpick::alignment
