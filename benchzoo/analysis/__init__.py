"""What the scores and predictions of a run say."""
