"""What a run does, in order: choose the entrants, race them, then analyse."""
