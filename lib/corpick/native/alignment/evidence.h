// Evidence, from other pairs and from spelling, that each token has a translation in its pair.
#pragma once

#include <cstdint>
#include <vector>

#include "alignment/bitext.h"
#include "alignment/counts.h"

namespace corpick::alignment {

// The fields of the Python class Evidence, which documents them.
struct Evidence {
  explicit Evidence(const Corpus& corpus);

  std::vector<int64_t> lengths;
  std::vector<float> other_pair_count;
  std::vector<float> ratio;
  std::vector<float> same_stem;
};

struct PairedEvidence {
  Evidence source;
  Evidence target;
};

PairedEvidence compute_evidence(const Bitext& bitext, const Counts& counts, size_t thread_count);

}  // namespace corpick::alignment
