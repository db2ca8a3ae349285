"""caret's methods that have no counterpart in the catalogue, and the nearest model to each."""

_STANDS_IN_FOR = {
    "adaboost": ("C5.0",),
    "averaged_nnet": ("monmlp",),
    "bayes_ridge": ("bayesglm",),
    "cart": ("evtree", "J48", "OneR", "partDSA"),
    "elastic_net": ("regLogistic",),
    "fda": ("bagFDA",),
    "foba": ("leapSeq",),
    "gbm": ("LogitBoost",),
    "gp_poly": ("krlsPoly",),
    "grnn": ("SBC", "WM"),
    "lda": ("lda2",),
    "mcp": ("msaenet",),
    "pcr": ("icr",),
    "pls": ("plsRglm",),
    "quantile_lasso": ("rqnc",),
    "rbf_network": ("rbfDDA",),
    "rda": ("pda", "sda"),
    "rulefit": ("JRip",),
    "shrunken_centroids": ("sparseLDA",),
    "som": ("lvq",),
    "spike_slab": ("spikeslab",),
    "svm_rbf": ("svmRadialWeights",),
}

NEAREST = {method: model for model, methods in _STANDS_IN_FOR.items() for method in methods}
# caret's "null" model is the baseline, which every run includes.
NEAREST["null"] = "baseline"
