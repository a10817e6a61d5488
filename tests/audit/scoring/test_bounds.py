import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit.scoring.bounds import float_sums, simultaneous_bounds
from subsurf_audit.scoring.contrasts import Matched
from subsurf_audit.scoring.resampling import over_resamples
from subsurf_contracts.protocol import BoundRules


def draw(seed, floats, depths=3, cycles=12):
    """Errors that are alike within a float and between levels and products, as real ones are."""
    rng = np.random.default_rng(seed)
    of = np.repeat(np.arange(floats), rng.integers(1, 2 * cycles, floats))

    def noise():
        by_float, by_profile = (rng.normal(size=(n, 1)) + rng.normal(size=(n, depths)) for n in (floats, len(of)))
        return 0.3 * by_float[of] + 0.6 * by_profile

    shared = noise()
    return of, np.zeros(shared.shape), shared + noise(), shared + 1.3 * noise()


def bounds(floats, labels, candidate, comparator, family=None, **statistics):
    family = np.ones(labels.shape[1] + 1, dtype=bool) if family is None else np.array(family)
    return simultaneous_bounds([float_sums(floats, labels, candidate, comparator)], [family], BoundRules(**statistics))[
        0
    ]


def margins(weights, candidate, comparator):
    ours, theirs = (np.sqrt(np.average(errors**2, weights=weights, axis=0)) for errors in (candidate, comparator))
    return np.append(theirs - ours, (theirs - ours).mean())


def standard_errors(floats, counts, candidate, comparator):
    """The delta method by finite differences on the rows, with no algebra shared with the code."""
    nudged = [margins((counts + 1e-6 * one)[floats], candidate, comparator) for one in np.eye(len(counts))]
    influence = (np.array(nudged) - margins(counts[floats], candidate, comparator)) / 1e-6
    return np.sqrt(counts @ influence**2)


def test_for_one_comparison_basic_is_twice_the_margin_less_the_upper_quantile():
    floats, _, candidate, comparator = sample = draw(0, 60)
    counts = np.hstack(over_resamples(np.copy, 60, BoundRules()))
    resampled = [margins(each[floats], candidate, comparator)[1] for each in counts.T]
    expected = 2 * margins(None, candidate, comparator)[1] - np.quantile(resampled, 0.95)
    lower = bounds(*sample, family=[False, True, False, False], bound="basic").lower
    assert lower[1] == pytest.approx(expected, abs=1e-4)
    assert np.isnan(lower[[0, 2, 3]]).all()


def test_the_studentised_bound_matches_a_plain_loop_over_rows():
    floats, _, *errors = sample = draw(1, 12, cycles=3)
    options = {"resamples": 200, "min_floats": 2}
    margin, error = margins(None, *errors), standard_errors(floats, np.ones(12), *errors)
    pivots = [
        ((margins(counts[floats], *errors) - margin) / standard_errors(floats, counts, *errors)).max()
        for counts in np.hstack(over_resamples(np.copy, 12, BoundRules(**options))).T
    ]
    lower, expected = bounds(*sample, **options).lower, margin - error * np.sort(pivots)[189]
    assert lower[:-1] == pytest.approx(expected[:-1], abs=1e-4)
    assert lower[-1] < expected[-1], "with so few floats the mean has a stricter test"


@pytest.mark.parametrize("floats", [50, 96])
def test_the_default_bound_overshoots_the_truth_about_one_time_in_twenty(floats):
    truth = np.sqrt(0.9) * (np.sqrt(1 + 1.3**2) - np.sqrt(2))
    misses = [(bounds(*draw(seed, floats, 14), resamples=400, seed=seed).lower > truth).any() for seed in range(1200)]
    assert 0.02 <= np.mean(misses) <= 0.065


def contrast(floats, labels, candidate, comparator):
    matched = Matched(
        np.array([10.0, 20, 30]), np.ones(3, dtype=bool), floats, labels, {"a": candidate, "b": comparator}
    )
    return matched.contrasts({("a", "b"): matched.members}, BoundRules())["a", "b"]


def test_a_member_without_spread_or_floats_gets_no_verdict_and_spoils_no_other():
    floats, labels, candidate, comparator = draw(2, 80)
    comparator[:, 0] = candidate[:, 0]
    labels[floats >= 49, 1] = np.nan
    found = contrast(floats, labels, candidate, comparator)
    assert found.no_verdict == {"10": "no spread", "20": "too few floats"}
    assert found.wins == ["30", "j14"]
    assert found.difference["20"] > 0


@pytest.mark.parametrize("noise", [0, 1e-7])
def test_a_depth_where_both_products_are_off_by_a_constant_spoils_no_other(noise):
    floats, labels, candidate, comparator = draw(2, 60)
    candidate[:, 0], comparator[:, 0] = 0.1 + noise * candidate[:, 0], 0.7 + noise * comparator[:, 0]
    found = contrast(floats, labels, candidate, comparator)
    assert found.no_verdict == ({} if noise else {"10": "no spread"})
    assert "j14" in found.wins


def test_a_depth_on_two_floats_takes_j14_s_verdict_and_no_other():
    floats, labels, candidate, comparator = draw(2, 80)
    labels[floats >= 2, 2] = np.nan
    assert contrast(floats, labels, candidate, comparator).wins == ["10", "20"]


def test_resamples_without_rows_count_against_the_win():
    floats, labels, candidate, comparator = draw(3, 30)
    labels[floats >= 2, 2] = np.nan
    assert not (bounds(floats, labels, candidate, comparator + 9, min_floats=2, bound="basic").lower > 0).any()


def test_a_perfect_candidate_wins_everywhere():
    floats, labels, _, comparator = draw(4, 60)
    assert contrast(floats, labels, labels, comparator).wins == ["10", "20", "30", "j14"]


@given(st.integers(0, 999), st.floats(0.01, 100), st.sampled_from(["basic", "studentised"]))
def test_bounds_scale_with_the_errors_and_ignore_repeats_within_a_float(seed, scale, bound):
    sample = draw(seed, 50)
    floats, *values = (np.concatenate([each, each[::-1]]) for each in sample)
    scaled = bounds(floats, *(scale * each for each in values), bound=bound, resamples=200)
    plain = bounds(*sample, bound=bound, resamples=200)
    assert scaled.lower == pytest.approx(scale * plain.lower, rel=1e-6, abs=1e-9)
    assert (plain.lower < plain.difference).all()
