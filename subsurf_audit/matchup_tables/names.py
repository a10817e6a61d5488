"""What a column's name says that it holds.

A name rules a column out only when the whole of it can mean nothing else. One word in it never does: ``no_salinity``,
``pred_day_1`` and ``with_argo`` are all good names for an estimate.
"""

import re

from subsurf_audit.formats.tables import plain

_TEMPERATURE = "t|y|temp|temperature|thetao?|values?|c|degc|celsius|insitu|interp|interpolated"
_OBSERVED = "obs|observed|observations?|true|(ground)?truth|argo|labels?|target|actual|measured"
_OBSERVATION = re.compile(f"({_TEMPERATURE})*({_OBSERVED}|gt|tempadjusted)({_TEMPERATURE}|{_OBSERVED})*")
_BOOKKEEPING = re.compile(
    r"unnamed\d*|index|indexlevel\d*|level0?|id|row(id|number)?|profile(id|index|number)?|n(prof|points|levels)"
    r"|split|fold|year|month|day|hour|dayofyear|doy|date|time|season|region|basin|(data)?mode|file(name)?"
    r"|(temp|pres|psal|position|time|juld)?(adjusted)?(qc|flag|qcflag)|pres|pressure|psal|sal|salinity|seabed|depth(above|below)"
    r"|(abs|absolute|sq|squared)?err(or)?|rmse|mae"
)


def is_observation(name: str) -> bool:
    """Whether ``name`` says "observed temperature" and nothing else, as ``obs``, ``y_true`` and ``Targo`` do."""
    return bool(_OBSERVATION.fullmatch(_letters(name)))


def mentions_observations(name: str) -> bool:
    """Whether ``name`` may be that of an observation, as ``obs_smoothed`` and ``with_argo`` may."""
    return is_observation(name) or bool(re.search(_OBSERVED, plain(name)))


def is_bookkeeping(name: str) -> bool:
    """Whether ``name`` is that of something other than a temperature, such as ``index``, ``error`` or ``salinity``."""
    return bool(_BOOKKEEPING.fullmatch(_letters(name)))


def _letters(name: str) -> str:
    return plain(name).replace("_", "")
