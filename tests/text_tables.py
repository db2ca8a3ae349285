"""A table with free text, and a pipeline that reads it."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def visits(n=90, seed=0):
    """y follows `dose`, `ward` and one word of `remark`."""
    rng = np.random.default_rng(seed)
    is_ill, ward = rng.random(n) < 0.5, rng.choice(["east", "west", "north"], n)
    words = np.where(is_ill, "feverish", "rested")
    dose = rng.uniform(1, 50, n)
    return pd.DataFrame(
        {
            "remark": [f"zq{seed}x{i} said to be {word} today" for i, word in enumerate(words)],
            "dose": dose,
            "ward": ward,
            "y": 4 * is_ill + dose / 20 + (ward == "east") + rng.normal(0, 0.3, n),
        }
    )


def reader():
    columns = make_column_transformer(
        (TfidfVectorizer(min_df=2), "remark"),
        (OneHotEncoder(handle_unknown="ignore"), ["ward"]),
        (StandardScaler(), ["dose"]),
        sparse_threshold=0,
    )
    return make_pipeline(columns, Ridge(0.1))
