"""The errors that benchzoo raises on purpose."""


class InputError(ValueError):
    """Bad data or usage. The message names the cause and, where there is one, the remedy."""
