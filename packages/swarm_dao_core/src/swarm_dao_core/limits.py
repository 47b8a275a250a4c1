"""The stated limits. Past one, the refusal is quick and names it."""

from .errors import InputError

TITLE_CHARACTERS = 300
TEXT_BYTES = 256 * 1024
DOCUMENT_BYTES = 1024 * 1024
JSON_DEPTH = 64
FEWEST_SEATS, SEATS = 3, 50
OUTPUTS_BYTES = SEATS * DOCUMENT_BYTES
TASKS = 200
SCOPE_PATTERNS = 1000
CHANGED_FILES, DIFF_BYTES = 2000, 2 * 1024 * 1024
LOWEST_WEIGHT, HIGHEST_WEIGHT = 1, 10


def check_size(what: str, text: str | bytes, limit: int) -> None:
    data = text[: limit + 1]
    if len(data.encode(errors="replace") if isinstance(data, str) else data) > limit:
        raise InputError(f"{what} is over the limit of {limit // 1024} KiB.", "Shorten it and try again.")


def in_range(what: str, value: float, lowest: int, highest: int) -> float:
    if not lowest <= value <= highest:
        raise InputError(f"{what} is {str(value)[:30]}.", f"Use a number from {lowest} to {highest:,}.")
    return value


def check_weight(what: str, weight: int) -> None:
    if not LOWEST_WEIGHT <= weight <= HIGHEST_WEIGHT:
        raise InputError(f"{what} is {weight}.", f"Use a whole number from {LOWEST_WEIGHT} to {HIGHEST_WEIGHT}.")


def check_page(what: str, limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InputError(f"{what} is {limit}.", "Give a positive number, or 0 for all.")
