// The hyperparameters shared by EM and link decoding.
#pragma once

namespace corpick::alignment {

// The Python class Parameters documents these.
struct Parameters {
  float tension;
  float null_probability;
  float smoothing;
  float same_stem;

  float null_odds() const { return null_probability / (1 - null_probability); }
};

}  // namespace corpick::alignment
