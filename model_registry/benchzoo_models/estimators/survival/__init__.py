"""Models of the time to an event. Each gives a whole survival curve."""
