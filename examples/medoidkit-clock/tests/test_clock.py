import medoidkit as mk

TIMES = ["23:50", "00:10", "00:05", "11:55", "12:20", "12:00"]


def test_the_laws_hold():
    for name in "minutes_apart", "clock":
        assert mk.testing.check_metric(name, TIMES)


def test_midnight_is_no_boundary():
    assert sorted(mk.cluster(TIMES, k=2, metric="clock").medoids) == ["00:05", "12:00"]
