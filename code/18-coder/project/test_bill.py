from bill import share, with_tip


def test_tip() -> None:
    assert with_tip(5000, 10) == 5500


def test_even_share() -> None:
    assert share(900, 3) == 300


def test_odd_share() -> None:
    assert share(1000, 3) == 334
