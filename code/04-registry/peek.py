"""Print what Python knows about a function. Change `add_tax`, and run this again."""

import inspect


def add_tax(price: float, percent: float = 23) -> float:
    """Add sales tax to a ticket's price."""
    return price * (1 + percent / 100)


if __name__ == "__main__":
    parameters = inspect.signature(add_tax).parameters
    for name, parameter in parameters.items():
        print("name:", name)
        print("  parameter.annotation:", parameter.annotation)
        print("  parameter.default:", parameter.default)
