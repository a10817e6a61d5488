"""The seabed on the study's nodes."""

import numpy as np

from subsurf_audit.common.arrays import BoolArray, Float32Array
from subsurf_audit.grids.seabed import Seabed, open_bathymetry
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.raw import bands, margin
from subsurf_audit.training.regridding import regrid
from subsurf_contracts.errors import InputError
from subsurf_contracts.study import Study

_KEY = "truth.bathymetry"


def seabed_on_nodes(study: Study, nodes: Nodes, sea: BoolArray) -> Float32Array:
    """The mean depth of the water around each node, in metres, and 0 on land. ``sea`` marks some nodes in water."""
    if study.truth.bathymetry is None:
        raise InputError(f"{study.file}: the seabed is one of the model's inputs. Give {_KEY}, such as ETOPO or GEBCO.")
    rows, columns = np.nonzero(sea)
    bathymetry = open_bathymetry(study).signed_by(nodes.lat[rows], nodes.lon[columns])
    return np.concatenate([_on_band(bathymetry, band) for band in bands(bathymetry.grid, nodes)])


def _on_band(bathymetry: Seabed, nodes: Nodes) -> Float32Array:
    grid = bathymetry.grid
    field = grid.read(None, nodes.region, margin=margin(grid, nodes))
    for axis, wanted in ((field["lat"].to_numpy(), nodes.lat), (field["lon"].to_numpy(), nodes.lon)):
        if max(axis[0] - wanted[0], wanted[-1] - axis[-1]) > max(nodes.step, np.diff(axis).max(initial=0)):
            raise InputError(
                f"{_KEY}: {grid.files[0]} covers {axis[0]:g} to {axis[-1]:g}° of the grid's {wanted[0]:g} to "
                f"{wanted[-1]:g}°, and the rest would pass for land. Give a file that covers the region."
            )
    depth = bathymetry.as_depth(field.to_numpy().reshape(field.shape[-2:])).astype(np.float32)
    depth[depth <= 0] = np.nan
    return np.nan_to_num(regrid(depth, field["lat"].to_numpy(), field["lon"].to_numpy(), nodes))
