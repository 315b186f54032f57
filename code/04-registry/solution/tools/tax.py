def add_tax(price: float, percent: float = 23) -> float:
    """Add sales tax to a ticket's price. The rate is 23 percent unless you give another."""
    return round(price * (1 + percent / 100), 2)
