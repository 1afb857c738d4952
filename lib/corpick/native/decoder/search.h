// Beam search with a stack for each number of translated words, filled by cube pruning.
#pragma once

#include <vector>

#include "decoder/bucket_queue.h"
#include "decoder/lattice.h"
#include "decoder/sentence.h"
#include "decoder/stack.h"

namespace corpick::decoder {

struct SearchLimits {
  size_t beam_size, table;
  int distortion;
};

// Searches one sentence after another, on one thread.
class Search {
 public:
  Search(const Lexicon& lexicon, const LanguageModel& model, const TranslationOptions& options,
         const std::vector<float>& weights, SearchLimits limits);

  // The result is valid until the next call.
  const Lattice& decode_sentence(size_t sentence_index);

 private:
  // A popped cell, with the language model's score and state for it so far.
  struct Extension {
    CubeCell cell;
    WordScore word_score;
    const TargetWord *word, *end;  // The target words that are still to be scored.
  };

  BucketQueue& get_queue(int covered_count) {
    return queues_[covered_count & (queues_.size() - 1)];
  }

  void enqueue_cubes(const Sentence& sentence, uint32_t node, int covered_count);
  void pop_cells(const Sentence& sentence, int covered_count, size_t beam_size);
  void score_extensions();
  void prune_extensions(bool is_last_stack);
  void add_edge(const Sentence& sentence, const Extension& extension);

  const Lexicon& lexicon_;
  const LanguageModel& model_;
  const TranslationOptions& options_;
  float model_weight_, distortion_weight_;
  SearchLimits limits_;
  float threshold_;

  Lattice lattice_;
  std::vector<BucketQueue> queues_;  // A ring buffer, for the next few stacks.
  std::vector<Extension> extensions_;
  std::vector<Extension*> pending_;
  Stack stack_;
};

}  // namespace corpick::decoder
