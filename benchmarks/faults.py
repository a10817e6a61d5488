"""Faults planted in one product's evidence. Each is a function of a size, and a size of 0 changes nothing."""

from dataclasses import replace

import numpy as np

from subsurf_audit.physics.teos import depth_from_pressure

NATIVE = {100: 92.3, 125: 130.7, 150: 155.9, 200: 186.1, 300: 318.1, 500: 541.1, 700: 643.6, 1000: 902.3}
"""The level of GLORYS12 that is nearest to each standard depth."""


def with_values(evidence, name, values):
    """The product as a table of ``values``."""
    fields = {other: field for other, field in evidence.fields.items() if other != name}
    return replace(evidence, products={**evidence.products, name: values}, fields=fields)


def with_reading(evidence, name, read):
    """The product as a grid that ``read(original, lat, lon, time, depths)`` samples."""
    field = evidence.fields[name]
    field = replace(field, read=lambda *at, original=field.read: read(original, *at))
    values = field.read(evidence.lat, evidence.lon, evidence.time, evidence.depths)
    return replace(evidence, products={**evidence.products, name: values}, fields={**evidence.fields, name: field})


def as_table(plant):
    """The same fault, in a table that was sampled from the faulty grid."""
    return lambda evidence, name, *how: with_values(evidence, name, plant(evidence, name, *how).products[name])


def _at(evidence, depth):
    return evidence.depths == depth


def patch(depth):
    """°C too cold at one depth, at the 1.5% of the profiles that are nearest to one of them."""

    def plant(evidence, name, size, random):
        centre = random.integers(len(evidence.lat))
        apart = np.hypot(evidence.lat - evidence.lat[centre], evidence.lon - evidence.lon[centre])
        inside = apart <= np.quantile(apart, 0.015)
        return with_values(evidence, name, evidence.products[name] - size * np.outer(inside, _at(evidence, depth)))

    return plant


def one_float(evidence, name, size, random):
    """°C too warm at every depth along one float's track."""
    track = evidence.float_index == random.choice(evidence.float_index[np.isfinite(evidence.errors(name)[:, -1])])
    return with_values(evidence, name, evidence.products[name] + size * track[:, None])


def levels(metres):
    """Each level holds the water of ``size × metres(depths)`` further down."""

    def plant(evidence, name, size, random):
        moved = np.maximum(evidence.depths + size * metres(evidence.depths), 0)
        values = evidence.fields[name].read(evidence.lat, evidence.lon, evidence.time, moved)
        return with_values(evidence, name, values)

    return plant


def native(depths):
    return np.array([NATIVE.get(depth, depth) - depth for depth in depths])


def shifted(evidence, name, size, random):
    """Degrees, in a random direction."""
    angle = random.uniform(0, 2 * np.pi)
    north, east = size * np.sin(angle), size * np.cos(angle)
    return with_reading(evidence, name, lambda read, lat, lon, *rest: read(lat + north, lon + east, *rest))


def flipped(axis):
    def plant(evidence, name, size, random):
        ends = sum(getattr(evidence.fields[name], axis))
        if axis == "lat":
            return with_reading(evidence, name, lambda read, lat, *rest: read(ends - lat, *rest))
        return with_reading(evidence, name, lambda read, lat, lon, *rest: read(lat, ends - lon, *rest))

    return plant


def delayed(evidence, name, size, random):
    """Whole days or months, early or late."""
    steps = int(np.ceil(size)) * random.choice([-1, 1])
    unit = "datetime64[M]" if evidence.fields[name].step == "month" else "datetime64[D]"
    return with_reading(
        evidence, name, lambda read, lat, lon, time, depths: read(lat, lon, time.astype(unit) + steps, depths)
    )


def noisy_labels(smooth):
    """The labels plus noise of ``size`` times the product's RMSE, either white or the same down each profile."""

    def plant(evidence, name, size, random):
        errors = evidence.errors(name)
        noise = random.normal(size=(len(errors), 1 if smooth else errors.shape[1]))
        rmse = np.sqrt(np.nansum(errors**2, axis=0) / np.maximum(np.isfinite(errors).sum(axis=0), 1))
        return with_values(evidence, name, evidence.observed + size * rmse * noise + 0 * errors)

    return plant


def blended(evidence, name, size, random):
    """A table that goes the share ``size`` of the way to the labels."""
    return with_values(evidence, name, evidence.products[name] - size * evidence.errors(name))


def nudged(evidence, name, size, random):
    """A grid that goes the share ``size`` of the way to each profile, over about 1°, in the field that serves it."""
    unit = {"day": "datetime64[D]", "month": "datetime64[M]", None: "datetime64[Y]"}[evidence.fields[name].step]
    errors, served = np.nan_to_num(evidence.errors(name)), evidence.time.astype(unit)

    def read(original, lat, lon, time, depths):
        values, when = original(lat, lon, time, depths), time.astype(unit)
        columns = np.searchsorted(evidence.depths, depths)
        for moment in np.intersect1d(served, when):
            here, floats = when == moment, served == moment
            apart = np.hypot(lat[here, None] - evidence.lat[floats], lon[here, None] - evidence.lon[floats])
            weight = np.exp(-(apart**2))
            values[here] -= size * (weight / np.maximum(weight.sum(axis=1), 1)[:, None]) @ errors[floats][:, columns]
        return values

    return with_reading(evidence, name, read)


def worst_dropped(evidence, name, size, random):
    """The percentage ``size`` of the rows at each depth is left out, worst first."""
    errors = np.nan_to_num(np.abs(evidence.errors(name)))
    worst = errors > np.quantile(errors, 1 - size / 100, axis=0)
    return with_values(evidence, name, np.where(worst, np.nan, evidence.products[name]))


def careless_truth(batches, shape, depths, *, dbar=False, raw=False, flags=False, ends=False, gaps=False):
    """A truth column made the way a script would, a profile at a time and with none of the product's label code."""
    truth = np.full(shape, np.nan)
    limits = np.inf if gaps else np.where(depths <= 100, 50, 100)
    for rows, batch in batches:
        pressure, celsius, *marks = batch.raw if raw else batch.adjusted
        good = np.isfinite(pressure + celsius)
        if not flags:
            good &= np.isin(marks, (1, 2)).all(axis=0) & ~(batch.pressure_error >= 20)
        profile, pressure, celsius = batch.profile[good], pressure[good].astype(float), celsius[good]
        metres = pressure if dbar else depth_from_pressure(pressure, batch.profiles["lat"].to_numpy()[profile])
        for own in np.split(np.lexsort((metres, profile)), np.flatnonzero(np.diff(profile)) + 1):
            at = metres[own]
            span = at[np.searchsorted(at, depths).clip(max=len(at) - 1)]
            span = span - at[(np.searchsorted(at, depths, side="right") - 1).clip(0)]
            outside = None if ends else np.nan
            values = np.interp(depths, at, celsius[own], left=outside, right=outside)
            truth[rows[profile[own[0]]]] = np.where(span < limits, values, np.nan)
    return truth.round(3)
