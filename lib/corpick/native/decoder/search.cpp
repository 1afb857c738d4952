#include "decoder/search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace corpick::decoder {
namespace {

// The beam size is reduced for a sentence whose lattice could exceed this edge count.
constexpr size_t kMaxEdges = 1 << 22;

// A cell's estimate is imprecise until it is scored, so the queue's margin exceeds the beam
// threshold.
constexpr float kQueueMarginFactor = 2;

// The maximum distance of an extension's score below the best of its stack. It scales with the
// weights, mainly the language model's, whose future cost is the least certain. It grows with
// `beam_size`, so that one setting trades time for search errors.
float compute_beam_threshold(const std::vector<float>& weights, size_t beam_size) {
  float scale = 1e-9f + 1.5f * std::abs(weights[kLanguageModel]);
  for (size_t feature = 0; feature < weights.size(); ++feature) {
    if (feature != kUnknownWord) scale += std::abs(weights[feature]) / 8;
  }
  return scale * std::sqrt(std::sqrt(static_cast<float>(beam_size)));
}

}  // namespace

Search::Search(const Lexicon& lexicon, const LanguageModel& model,
               const TranslationOptions& options, const std::vector<float>& weights,
               SearchLimits limits)
    : lexicon_(lexicon),
      model_(model),
      options_(options),
      model_weight_(weights[kLanguageModel]),
      distortion_weight_(weights[kDistortion]),
      limits_(limits),
      threshold_(compute_beam_threshold(weights, limits.beam_size)),
      queues_(std::bit_ceil(lexicon.max_source_length + 1),
              BucketQueue(kQueueMarginFactor * threshold_)) {}

const Lattice& Search::decode_sentence(size_t sentence_index) {
  const Sentence sentence(lexicon_, options_, sentence_index, limits_.distortion,
                          distortion_weight_);
  const size_t beam_size =
      std::clamp<size_t>(kMaxEdges / (sentence.length() + 1), 1, limits_.beam_size);
  std::vector<Node>& nodes = lattice_.nodes;
  lattice_.edges.clear();
  nodes.assign(1, {Coverage(), model_.begin()});
  enqueue_cubes(sentence, 0, 0);
  for (int covered_count = 1; covered_count <= sentence.length(); ++covered_count) {
    pop_cells(sentence, covered_count, beam_size);
    score_extensions();
    prune_extensions(covered_count == sentence.length());
    stack_.reset_table(extensions_.size());
    for (const Extension& extension : extensions_) add_edge(sentence, extension);
    const auto first = static_cast<uint32_t>(nodes.size());
    stack_.append_sorted_nodes(nodes);
    for (uint32_t node = first; node < nodes.size(); ++node) {
      if (!nodes[node - 1].next_has_same_coverage) enqueue_cubes(sentence, node, covered_count);
    }
  }
  return lattice_;
}

// Queues the corner of a cube for each span that may follow a coverage, given its best node.
void Search::enqueue_cubes(const Sentence& sentence, uint32_t node, int covered_count) {
  const Node& best = lattice_.nodes[node];
  const Coverage& coverage = best.coverage;
  const int distortion_end = coverage.first_gap + limits_.distortion;
  const int start_limit =
      std::min(sentence.length(), std::max(distortion_end, coverage.first_gap + 1));
  for (int start = coverage.first_gap; start < start_limit; ++start) {
    const int distance = std::abs(start - coverage.end);
    if (coverage.is_covered(start) || distance > limits_.distortion) continue;
    const uint32_t window_ahead = coverage.window >> (start - coverage.first_gap);
    const int open_stop = start == coverage.first_gap ? sentence.length() : distortion_end;
    const int max_stop = window_ahead != 0 ? start + std::countr_zero(window_ahead) : open_stop;
    for (uint32_t index = sentence.first_span(start); index < sentence.first_span(start + 1);
         ++index) {
      const Span& span = sentence.span(index);
      if (span.stop > max_stop) break;
      const Orientation orientation = coverage.get_orientation(start, span.stop);
      const float estimate = best.score[orientation] - distortion_weight_ * distance +
                             span.estimate[orientation] +
                             sentence.estimate_future_score(coverage.add_span(start, span.stop));
      get_queue(covered_count + span.stop - start)
          .add_corner({estimate, node, span.options.first, index});
    }
  }
}

// Pops the cells with the highest estimates of all cubes. Each cell is pushed by exactly one
// neighbour.
void Search::pop_cells(const Sentence& sentence, int covered_count, size_t beam_size) {
  extensions_.clear();
  get_queue(covered_count).pop_best(beam_size, [&](const CubeCell& cell, auto&& push) {
    const Span& span = sentence.span(cell.span);
    const Node* node = &lattice_.nodes[cell.node];
    const TranslationOption* option = &options_[cell.option];
    const Orientation orientation = node->coverage.get_orientation(span.start, span.stop);
    const TargetWord* words = lexicon_.get_words(option->target);
    __builtin_prefetch(words);
    Extension& extension = extensions_.emplace_back();
    extension = {cell, {0, node->state}, words, words + option->target.length};
    if (cell.option == span.options.first && node->next_has_same_coverage) {
      const float loss = node->score[orientation] - node[1].score[orientation];
      push({cell.estimate - loss, cell.node + 1, cell.option, cell.span});
    }
    if (cell.option + 1 < span.options.end) {
      const float loss = option->estimate(orientation) - option[1].estimate(orientation);
      push({cell.estimate - loss, cell.node, cell.option + 1, cell.span});
    }
  });
}

// Scores each target phrase in context, until the state equals its out-of-context state. All
// extensions advance one word at a time, so that their cache misses overlap.
void Search::score_extensions() {
  pending_.clear();
  for (Extension& extension : extensions_) {
    if (extension.word != extension.end) pending_.push_back(&extension);
  }
  while (!pending_.empty()) {
    for (const Extension* extension : pending_) {
      model_.prefetch(extension->word_score.state, extension->word->word);
    }
    size_t pending_count = 0;
    for (Extension* extension : pending_) {
      const TargetWord& word = *extension->word++;
      const WordScore word_score = model_.score_word(extension->word_score.state, word.word);
      const bool has_converged = word_score.state == word.state;
      // These conditions are unpredictable, so the code is branch-free.
      const State states[] = {word_score.state, extension->end[-1].state};
      extension->word_score.log_probability +=
          word_score.log_probability + has_converged * word.suffix_log_probability;
      extension->word_score.state = states[has_converged];
      model_.prefetch(extension->word_score.state);
      pending_[pending_count] = extension;
      pending_count += !has_converged & (extension->word != extension->end);
    }
    pending_.resize(pending_count);
  }
}

// Corrects each estimate by the language model's score, and drops those beyond the threshold.
void Search::prune_extensions(bool is_last_stack) {
  float best = std::numeric_limits<float>::lowest();
  for (auto& [cell, word_score, word, end] : extensions_) {
    const TargetPhrase& target = options_[cell.option].target;
    if (is_last_stack) {
      word_score = {
          word_score.log_probability + model_.score_word(word_score.state, kEnd).log_probability,
          kNoHistory};
    }
    cell.estimate += model_weight_ * (word_score.log_probability - target.log_probability);
    best = std::max(best, cell.estimate);
  }
  size_t kept_count = 0;
  for (const Extension& extension : extensions_) {
    const bool is_within_beam = best - extension.cell.estimate <= threshold_;
    extensions_[kept_count] = extension;
    kept_count += is_within_beam;
  }
  extensions_.resize(kept_count);
}

void Search::add_edge(const Sentence& sentence, const Extension& extension) {
  const CubeCell& cell = extension.cell;
  const WordScore& word_score = extension.word_score;
  const Node& from = lattice_.nodes[cell.node];
  const Span& span = sentence.span(cell.span);
  const TranslationOption& option = options_[cell.option];
  const Orientation orientation = from.coverage.get_orientation(span.start, span.stop);
  const int jump = span.start - from.coverage.end;
  const float score = from.score[orientation] + option.entry[orientation] -
                      distortion_weight_ * std::abs(jump) +
                      model_weight_ * word_score.log_probability;
  Coverage coverage = from.coverage.add_span(span.start, span.stop);
  if (coverage.first_gap == sentence.length()) {
    coverage.end = coverage.first_gap;  // A single final node.
  }
  Node& to = stack_.find_or_add_node(coverage, word_score.state);
  for (size_t next = 0; next < kOrientationCount; ++next) {
    to.score[next] = std::max(to.score[next], score + option.next[next]);
  }
  lattice_.edges.push_back({.from = cell.node,
                            .option = cell.option,
                            .next_sibling = to.edge,
                            .score = score,
                            .log_probability = word_score.log_probability,
                            .jump = static_cast<int16_t>(jump),
                            .orientation = static_cast<uint8_t>(orientation)});
  to.edge = static_cast<uint32_t>(lattice_.edges.size() - 1);
}

}  // namespace corpick::decoder
