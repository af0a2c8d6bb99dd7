import pytest

from estimators import InputError, read_observations


@pytest.mark.parametrize("times", ["1 n/a 5 6", "2024-01-01 n/a 2024-01-05 2024-01-06"])
def test_one_unreadable_time_does_not_hide_the_gaps(tmp_path, times):
    rows = map(",".join, zip(times.split(), "abab", strict=True))
    (path := tmp_path / "visits.csv").write_text("\n".join(["time,state", *rows]))
    with pytest.raises(InputError, match='"n/a" among its times'):
        read_observations(path)
    assert read_observations(path, time="none").counts.sum() == 3
