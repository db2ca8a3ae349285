"""caret's methods that have no counterpart in the catalogue, and the nearest model to each."""

NEAREST: dict[str, str] = {}
