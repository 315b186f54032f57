"""My laundry shop helper."""

_PRICES = {"shirt": 4, "coat": 19, "duvet": 23, "dress": 13}
_ORDERS = {"amara": 417, "bruno": 582, "celeste": 639}
_STATUS = {
    417: "being ironed, ready on Thursday",
    582: "in the wash, ready on Saturday",
    639: "finished, waiting in locker 26",
}


def cleaning_cost(item: str, quantity: int = 1, express: bool = False) -> int:
    """Get the cost of cleaning in dollars.

    Args:
        item: shirt, coat, duvet or dress
        quantity: how many of them
        express: True for same-day service
    """
    if item.lower() not in _PRICES:
        raise ValueError(f"item must be one of {list(_PRICES)}")
    total = _PRICES[item.lower()] * quantity
    if express:
        total += 7
    return total


def find_order_number(first_name: str) -> int:
    """Look up a customer's order number."""
    if first_name.lower() not in _ORDERS:
        raise ValueError("no order under that name")
    return _ORDERS[first_name.lower()]


def order_status(order_number: int) -> str:
    """Check how an order is getting on."""
    return _STATUS.get(order_number, "unknown order number")
