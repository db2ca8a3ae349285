"""From a Task to the splits that every model shares."""
