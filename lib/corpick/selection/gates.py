"""Gates: deciding whether to keep a batch, from the dev set's scores with and without it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log2
from typing import Literal

from corpick.metrics.significance import Gain

type GateVerdict = Literal["accepted", "held", "refused"]
"""A "held" batch stays in the model although no gain is proven yet. A later batch may prove one."""

MIN_GAIN = 0.5
"""The least gain, in metric points, that would justify selecting the whole pool. A batch must gain
this times its share of the pool's pairs."""
PROOF_Z_SCORE = 2.5
"""The number of standard errors by which the first batches must beat the in-domain baseline. Each
trial is another chance to pass by luck: with 2, noise passed in up to a tenth of simulated runs."""
HARM_Z_SCORE = 2.0
"""A batch that loses this many standard errors on the dev set alone is refused."""
DOUBLING_GAIN_SHARE = 0.15
"""Returns diminish: doubling a selection is expected to add this share of its gain so far."""
PRIOR_SPREAD = 0.15
"""The prior standard deviation of a batch's true gain, as a share of the cumulative gain."""


@dataclass(frozen=True)
class TrialEvidence:
    marginal: Gain
    """The gain over the model just before this batch."""
    cumulative: Gain
    """The gain over the model before any trial."""
    marginal_on_dev: Gain
    """The gain over the model just before this batch, on the dev set alone, without the folds."""
    batch_share: float
    """The batch's share of the pool's pairs."""
    merged_share: float
    """The share of the pool's pairs that earlier trials have left in the model."""
    proven: bool
    """Whether any batch has been accepted."""


type Gate = Callable[[TrialEvidence], GateVerdict]


def decide_no_worse(evidence: TrialEvidence) -> GateVerdict:
    """Accept if `evidence.marginal` is non-negative: Banerjee (2013), Algorithm 1."""
    return "accepted" if evidence.marginal.gain >= 0 else "refused"


def decide_noise_aware(evidence: TrialEvidence) -> GateVerdict:
    """Require a proven cumulative gain in `evidence`, then a minimum gain per batch."""
    if evidence.marginal_on_dev.gain < -HARM_Z_SCORE * evidence.marginal_on_dev.standard_error:
        # The folds are larger, but only the dev set has the target distribution.
        return "refused"
    if not evidence.proven:
        return _decide_unproven(evidence)
    min_gain = MIN_GAIN * evidence.batch_share
    return "accepted" if _estimate_posterior_gain(evidence) >= min_gain else "refused"


def _decide_unproven(evidence: TrialEvidence) -> GateVerdict:
    """Decide while `evidence.proven` is false. Small gains accumulate in "held" batches."""
    gains = evidence.marginal, evidence.cumulative
    if is_gain_proven(evidence.cumulative, evidence.merged_share + evidence.batch_share):
        return "accepted"
    return "held" if all(gain.gain >= -gain.standard_error for gain in gains) else "refused"


def is_gain_proven(gain: Gain, share: float) -> bool:
    """Return whether `gain` significantly exceeds the minimum for this `share` of the pool."""
    return gain.gain - MIN_GAIN * share > PROOF_Z_SCORE * gain.standard_error


def _estimate_posterior_gain(evidence: TrialEvidence) -> float:
    """Return the mean of the measured and the expected gain, each weighted by its precision.

    A late batch's gain is often smaller than its standard error. Deciding by the measurement alone
    would keep and drop such batches at random.
    """
    measured_gain, variance = evidence.marginal.gain, evidence.marginal.standard_error**2
    earlier_gain = max(0.0, evidence.cumulative.gain - measured_gain)
    doubling_count = log2(1 + evidence.batch_share / evidence.merged_share)
    expected_gain = earlier_gain * DOUBLING_GAIN_SHARE * doubling_count
    prior_variance = (PRIOR_SPREAD * earlier_gain) ** 2
    weighted_sum = measured_gain * prior_variance + expected_gain * variance
    return weighted_sum / (prior_variance + variance) if variance else measured_gain


GATES: dict[str, Gate] = {
    "noise_aware": decide_noise_aware,
    "no_worse": decide_no_worse,
    "none": lambda _: "accepted",
}
