"""What ``predict`` proves of its own code before a file appears. The evidence goes into the file's receipt."""

from subsurf_audit.harness.requirement import Fault
from subsurf_pipeline.gates import REPORT, by_method

SAME_BEHAVIOUR = by_method(
    "provenance.same_behaviour",
    "The code that predicts treats a fixed reference case as the code that trained did.",
    "Use the code that trained the model, or run `audit train` and `audit blend` with this one.",
    [Fault("The frames are put in another order after the training", edit="newest_frame_first")],
)
"""Checked by ``behaviour.Comparison``, whenever trained weights are put to use."""

EXPERIMENTS = [
    by_method(
        "isolation.causal_predictions",
        "With the sealed weights and the code that predicts, no input after a day changes that day's prediction.",
        REPORT,
        [Fault("Gaps are filled from the next day, after the training", edit="fill_from_the_future")],
    ),
    by_method(
        "isolation.surface_only_predictions",
        "With the sealed weights and the code that predicts, inference runs with no subsurface source available.",
        REPORT,
        [Fault("Inference reads the dense target where there is one, after the training", edit="peek_at_target")],
    ),
]
"""Checked by ``sealed_experiments.SealedExperiments``."""

REQUIREMENTS = [SAME_BEHAVIOUR, *EXPERIMENTS]
