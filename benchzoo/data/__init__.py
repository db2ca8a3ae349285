"""From a file to a Task, and from a Task to the arrays that a model is fitted on."""
