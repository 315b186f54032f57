import sys


def prepare() -> None:
    pass


def error(text: str) -> None:
    print(text, file=sys.stderr)
