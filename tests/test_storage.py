import stat
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import smileid as si

# Simulated files written by format version 1. Every later version must open them, so never rewrite them.
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def fields():
    values = np.random.default_rng(0).normal(size=(3, 2, 8, 6)).astype(np.float32)
    coords = {
        "person": ("sample", ["007", "NA", "Zoë"]),
        "start": ("sample", [0.5, np.nan, 2]),
        "component": ["u", "v"],
    }
    return xr.DataArray(
        values, coords, ("sample", "component", "y", "x"), "field", {"method": "ffd", "points": 425}
    )


def test_fields_come_back_whole_and_for_their_owner_alone(fields, tmp_path):
    si.save_fields(fields, tmp_path / "fields.nc")
    xr.testing.assert_identical(si.load_fields(tmp_path / "fields.nc"), fields)
    assert stat.S_IMODE((tmp_path / "fields.nc").stat().st_mode) == 0o600


def test_the_complex_form_is_stored_as_two_real_parts(fields, tmp_path):
    si.save_fields(si.to_complex(fields), tmp_path / "fields.nc")
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "fields.nc").field, fields)


def test_a_failed_save_leaves_the_old_file_and_no_other(fields, tmp_path):
    si.save_fields(fields, tmp_path / "fields.nc")
    with pytest.raises(TypeError):
        si.save_fields((2 * fields).assign_attrs(unwritable={}), tmp_path / "fields.nc")
    assert [path.name for path in tmp_path.iterdir()] == ["fields.nc"]
    xr.testing.assert_equal(si.load_fields(tmp_path / "fields.nc"), fields)


@pytest.mark.parametrize("kept", [0, 5, 2000])
def test_an_empty_or_truncated_file_is_named(kept, tmp_path):
    (tmp_path / "cut.nc").write_bytes((STORED / "fields-1.nc").read_bytes()[:kept])
    with pytest.raises(ValueError, match="cut.nc is not a smileid fields file, or it is damaged"):
        si.load_fields(tmp_path / "cut.nc")


def test_other_kinds_and_later_versions_are_refused(tmp_path):
    with pytest.raises(ValueError, match="it holds smileid verifier"):
        si.load_fields(STORED / "verifier-1.nc")
    xr.load_dataset(STORED / "fields-1.nc").assign_attrs(format_version=99).to_netcdf(tmp_path / "later.nc")
    with pytest.raises(ValueError, match="Upgrade smileid"):
        si.load_fields(tmp_path / "later.nc")


def test_files_of_format_version_1_open_and_decide_as_they_did():
    fields, verifier = si.load_fields(STORED / "fields-1.nc"), si.Verifier.load(STORED / "verifier-1.nc")
    assert fields.person.values.tolist() == verifier.people == ["p01", "p02", "p03", "p04"]
    assert (si.Frame.of(fields), fields.attrs["source"], verifier.rate) == (
        si.Frame(16, 16, 6, 4.5),
        "simulated",
        0.2,
    )
    assert float(abs(fields).sum()) == pytest.approx(168.88, abs=0.01)
    assert verifier.verify(fields[0], "p01") == pytest.approx((True, 2.065, 1.140), abs=0.001)
    assert not verifier.verify(fields[0], "p02")
