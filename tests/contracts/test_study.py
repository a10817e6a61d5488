import pytest
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit import InputError, load_study
from subsurf_contracts.paths import find
from subsurf_contracts.protocol import Region

STUDY = """\
protocol = "north-indian-ocean"
[windows]
test = [2023-01-01, 2024-12-31]
[truth]
argo = "argo"
bathymetry = { path = "seabed.nc" }
[products.mine]
role = "candidate"
path = "mine.nc"
temperature = "in_situ"
time = "daily"
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "study.toml").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "study.toml")

    return write_and_load


def test_the_preset_supplies_the_protocol(load):
    study = load(STUDY)
    assert (len(study.depths), len(study.scored_depths), study.region.width) == (15, 14, 60)
    assert [study.truth.gap_limit(depth) for depth in (0, 100, 125)] == [50, 50, 100]
    assert (study.require.min_coverage, study.statistics.resamples, study.statistics.seed) == (0.95, 5000, 26066)
    assert study.departures == ()


def test_each_override_is_a_departure_and_a_restatement_is_not(load):
    study = load(STUDY + "[region]\nsouth = -10\nnorth = 30\n[statistics]\nbound = 'basic'\nseed = 26066\n")
    assert [(each.key, each.protocol, each.study) for each in study.departures] == [
        ("region.south", "5.0", "-10.0"),
        ("statistics.bound", '"studentised"', '"basic"'),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [("\n", "\r\n"), ("protocol =", "\ufeffprotocol ="), ("in_situ", "In-situ"), ("2023-01-01", '"2023-01-01"')],
)
def test_a_study_as_people_type_it_is_the_same_study(load, old, new):
    assert load(STUDY.replace(old, new)) == load(STUDY)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("temperature =", "temprature =", r"temprature: unknown key. Did you mean temperature\?$"),
        ('temperature = "in_situ"', "", "products.mine.temperature: missing"),
        ("mine.nc", "mine.feather", "Save it as CSV or Parquet"),
        ("daily", "dayly", "'daily', 'monthly'"),
        ("2023-01-01", "2025-01-01", "is after the last"),
        ("2023-01-01, 2024-12-31", "2023, 2024", "first and the last day"),
        ("2023-01-01", '"01/02/2023"', "01/02/2023"),
        ("2023-01-01", '"20230101"', "20230101"),
        ("north-indian-ocean", "atlantic", "The presets are: north-indian-ocean"),
        ('protocol = "north-indian-ocean"', "", "region: missing"),
        ("[windows]", "format = 2\n[windows]", "format"),
        ("[windows]", "depths = [5, 5]\n[windows]", "listed twice"),
        ("[windows]", "[claims.a]\nbeats = 'nobody'\n[windows]", "claims.a.beats"),
        ("[windows]", "[windows", "line 2"),
        pytest.param("[windows]", "#" * (1 << 20) + "\n[windows]", "too large", id="too large"),
    ],
)
def test_a_mistake_is_named(load, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load(STUDY.replace(old, new))


def test_another_encoding_is_named(load):
    with pytest.raises(InputError, match="UTF-8"):
        load(STUDY, "utf-16")


def test_paths_may_be_folders_globs_stores_or_odd_names(load, tmp_path):
    for name in ("a/1.nc", "a/deep/2.nc", "a/.hidden.nc", "b[1].nc", "c.zarr/zarr.json", "c.zarr/t/zarr.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = find(load(STUDY), ["a", "a/**/*.nc", "b[1].nc", "c*/**"], key="paths")
    assert [path.name for path in found] == ["1.nc", "2.nc", "b[1].nc", "c.zarr"]


@given(st.integers(-180, 179), st.integers(1, 180), st.integers(-1, 359))
def test_a_region_holds_the_same_places_in_either_longitude_convention(west, width, offset):
    region = Region(south=-5, north=5, west=west, east=(west + width + 180) % 360 - 180)
    for lon in ((west + offset) % 360, (west + offset + 180) % 360 - 180):
        assert region.contains(0, lon) == (0 <= offset <= width)


@pytest.mark.parametrize(
    ("line", "cause"),
    [('argo = "C:\\data"', "with / in place"), ('argo =\u00a0"argo"', "no-break space"), ("argo = “argo”", "curly")],
)
def test_a_line_that_is_not_toml_is_shown_with_its_cause(tmp_path, line, cause):
    (tmp_path / "study.toml").write_text(f"[truth]\r\n{line}\r\n", encoding="utf-8")
    with pytest.raises(InputError, match=cause) as error:
        load_study(tmp_path / "study.toml")
    assert line in str(error.value)
