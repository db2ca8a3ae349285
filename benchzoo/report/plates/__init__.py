"""The figures, one file a topic. Each function yields its plate only if the run supports it."""
