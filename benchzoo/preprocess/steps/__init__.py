"""The steps that `--recipes` can put before a model's usual preparation."""
