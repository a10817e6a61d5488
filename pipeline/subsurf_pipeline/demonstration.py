"""The pipeline's demo: from a simulated ocean's raw files to a sealed bundle and its predictions."""

from pathlib import Path

from subsurf_audit.plugin.common import track
from subsurf_audit.simulate import TRAINING_SIZES, write_training_study
from subsurf_audit.training import prepare
from subsurf_pipeline.bundles.blending import blend
from subsurf_pipeline.bundles.training import train
from subsurf_pipeline.prediction.hazards import OF_A_COLUMN
from subsurf_pipeline.prediction.predicting import predict

_RIVALS = ("climatology", "ridge")
MEMBERS = """\
# Small networks and short schedules, so that two cores are enough.
[members.joint]  # learns from the dense target and the floats together
stop_metric = "argo"
argo_weight = 1
widths = [24, 32]
epochs = 4
batch = 4
learning_rate = 0.005

[members.p0]  # the P0 lineage: Argo has no say in it
stop_metric = "dense"
seed = 1
widths = [24, 32]
epochs = 2
batch = 4
learning_rate = 0.005

[members.ridge]  # a rival: it is trained and sealed, but stays out of the blend
kind = "ridge"
stop_metric = "argo"
argo_weight = 1
epochs = 3
batch = 8
learning_rate = 0.003

[members.climatology]
kind = "climatology"

[blend]
shrinkage = 0.001

[bundle]
path = "bundle"
"""
_PRODUCT = """
[products.{name}]
role = "{role}"
path = "predictions/{name}.nc"
variable = "temperature"
temperature = "in_situ"
time = "daily"
fitted_on = [{size.fit.first}, {size.blend.last}]
"""


def product_tables(size: str, candidate: str, *comparators: str) -> str:
    """The tables of products that ``predict`` writes into ``predictions``, for a simulated study of this size."""
    roles = {candidate: "candidate"} | dict.fromkeys(comparators, "comparator")
    return "".join(_PRODUCT.format(name=name, role=role, size=TRAINING_SIZES[size]) for name, role in roles.items())


def train_demo(folder: Path) -> Path:
    """Run every stage of the pipeline in ``folder``, and return the study that is then ready to audit."""
    study = write_training_study(folder, extra=MEMBERS + product_tables("demo", "blend", *_RIVALS))
    prepare(study)
    train(study)
    blend(study)
    predict(study, hazards=OF_A_COLUMN, maps=folder / "predictions/maps.png")
    for name in track(_RIVALS, "Predicting with the rivals", total=len(_RIVALS)):
        predict(study, folder / f"predictions/{name}.nc", member=name)
    return study
