"""The neural estimators against finite differences, scikit-learn and simulated structure."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale

from benchzoo_models.estimators.neural.backpropagation import objective, workspace
from benchzoo_models.estimators.neural.deep import (
    AutoencoderNetClassifier,
    AutoencoderNetRegressor,
    DeepNetClassifier,
    DeepNetRegressor,
)
from benchzoo_models.estimators.neural.elm import ELMClassifier, ELMRegressor
from benchzoo_models.estimators.neural.evidence import (
    BayesianNetClassifier,
    BayesianNetRegressor,
    gauss_newton_spectrum,
)
from benchzoo_models.estimators.neural.network import Adam, Network
from benchzoo_models.estimators.neural.radial import (
    GRNNClassifier,
    GRNNRegressor,
    RBFNetworkClassifier,
    RBFNetworkRegressor,
)
from benchzoo_models.estimators.neural.readout import ridge_with_held_out
from benchzoo_models.estimators.neural.shallow import NeuralNetClassifier, NeuralNetRegressor
from benchzoo_models.estimators.neural.som import SOMClassifier, SOMRegressor
from benchzoo_models.estimators.prototypes import k_means

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def surface(n, seed, noise=0.2):
    """Inputs, a noisy outcome, and its true mean, which no linear model explains."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, size=(n, 2))
    truth = np.cos(1.5 * X[:, 0]) + 0.5 * X[:, 0] * X[:, 1]
    return X, truth + noise * rng.normal(size=n), truth


def classes(n, k, seed):
    """Inputs, labels, and their true probabilities."""
    X, _, truth = surface(n, seed)
    chances = softmax(1.5 * np.column_stack([np.zeros(n), truth, X[:, 1]])[:, :k], axis=1)
    draws = np.random.default_rng(seed + 100).random((n, 1))
    return X, (draws > chances.cumsum(axis=1)).sum(axis=1), chances


def slopes(function, point):
    steps = 1e-6 * np.eye(len(point))
    return np.array([(function(point + h) - function(point - h)) / 2e-6 for h in steps])


@pytest.mark.parametrize("rectified", [False, True])
@pytest.mark.parametrize(("k", "categorical"), [(1, False), (4, False), (1, True), (3, True)])
def test_gradient_matches_finite_differences(rectified, k, categorical):
    rng = np.random.default_rng(0)
    network = Network((3, 5, 2, k), rectified, categorical)
    X, counts = 2 * rng.normal(size=(300, 3)), rng.integers(1, 4, 300)
    targets = np.eye(max(k, 2))[rng.integers(max(k, 2), size=300)][:, :k]
    problem, weights = network.problem(X, targets, 0.7, counts), network.start(rng)

    def loss(w):
        p = network.activations(w, X)[-1]
        rows = -targets * np.log(p) if categorical else (p - targets) ** 2 / 2
        if categorical and k == 1:
            rows -= (1 - targets) * np.log(1 - p)
        decay = sum(np.sum(layer[:, :-1] ** 2) for layer in network.layers(w))
        return counts @ rows.sum(axis=1) + 0.7 / 2 * decay

    gradient = np.empty_like(weights)
    found = objective(problem, weights, gradient, workspace(problem))
    assert found == pytest.approx(loss(weights.astype(float)), rel=1e-5)
    expected = slopes(loss, weights.astype(float))
    np.testing.assert_allclose(gradient, expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize("k", [0, 2, 3])
def test_lbfgs_reaches_scikit_learns_optimum(k):
    """Decay leaves a network on a linear signal with one optimum, up to its symmetries."""
    rng = np.random.default_rng(0)
    X = scale(rng.normal(size=(200, 3)))
    y = scale(X[:, 0] - X[:, 1] + 0.5 * rng.normal(size=200))
    y = np.digitize(y, [0.5, -0.5][: k - 1]) if k else y
    ours = (NeuralNetClassifier if k else NeuralNetRegressor)(2, 5.0, 1000, random_state=0)
    theirs = (MLPClassifier if k else MLPRegressor)(
        hidden_layer_sizes=[2], activation="tanh", solver="lbfgs", alpha=5, tol=1e-9, random_state=0
    )
    method = "predict_proba" if k else "predict"
    found, expected = (getattr(model.fit(X, y), method)(X) for model in (ours, theirs))
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_adam_takes_scikit_learns_steps():
    """Sixteen rows are one batch, so the order of the rows does not matter."""
    X, y, _ = surface(16, 0)
    theirs = MLPRegressor(hidden_layer_sizes=[6, 4], alpha=0.5, learning_rate_init=0.01)
    theirs.set_params(random_state=0).partial_fit(X, y)
    del theirs._optimizer  # Its moments start again at zero.

    def their_weights():
        pairs = zip(theirs.coefs_, theirs.intercepts_, strict=True)
        return np.concatenate([np.column_stack([w.T, b]).ravel() for w, b in pairs])

    adam = Adam(their_weights().astype(np.float32), 0.01, np.random.default_rng(0))
    problem, average = Network((2, 6, 4, 1), rectified=True).problem(X, y[:, None], 0.5), 0
    for step in range(1, 21):
        adam.run_epoch(problem)
        theirs.partial_fit(X, y)
        average += 10 / (step + 9) * (their_weights() - average)
    np.testing.assert_allclose(adam.averaged_weights(), average, atol=1e-4)


@pytest.mark.parametrize(
    ("regressor", "classifier", "options", "limit"),
    [
        (NeuralNetRegressor, NeuralNetClassifier, {}, 0.1),
        (NeuralNetRegressor, NeuralNetClassifier, {"n_networks": 3, "bootstrap": True}, 0.1),
        (DeepNetRegressor, DeepNetClassifier, {}, 0.1),
        (AutoencoderNetRegressor, AutoencoderNetClassifier, {}, 0.1),
        (BayesianNetRegressor, BayesianNetClassifier, {}, 0.1),
        (ELMRegressor, ELMClassifier, {}, 0.1),
        (RBFNetworkRegressor, RBFNetworkClassifier, {}, 0.1),
        (SOMRegressor, SOMClassifier, {"target_weight": 0.1}, 0.3),
    ],
)
def test_recovers_a_curved_surface_in_any_units(regressor, classifier, options, limit):
    def skewed(X):
        return X * [1000, 0.001] + [5e4, 3]

    (X, y, _), (X_new, _, truth) = surface(1000, 0), surface(300, 1)
    fitted = regressor(random_state=0, **options).fit(skewed(X), 50 * y + 900)
    assert rms((fitted.predict(skewed(X_new)) - 900) / 50 - truth) < limit * truth.std()
    for k in (2, 3):
        (X, y, _), (X_new, _, chances) = classes(1500, k, 0), classes(300, k, 1)
        fitted = classifier(random_state=0, **options).fit(skewed(X), y)
        assert rms(fitted.predict_proba(skewed(X_new)) - chances) < 0.1 + limit / 10


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_committee_beats_one_overfitted_network(bootstrap):
    (X, y, _), (X_new, _, truth) = surface(80, 0, noise=0.6), surface(300, 1)
    one, many = (
        NeuralNetRegressor(16, 0.01, n_networks=n, bootstrap=bootstrap, random_state=0).fit(X, y)
        for n in (1, 10)
    )
    assert rms(many.predict(X_new) - truth) < 0.9 * rms(one.predict(X_new) - truth)


@pytest.mark.parametrize("columns", [10, 80])
def test_components_are_scikit_learns(columns):
    rng = np.random.default_rng(0)
    X = scale(rng.normal(size=(40, columns)) @ rng.normal(size=(columns, columns)))
    fitted = NeuralNetRegressor(variance_kept=0.9, max_iter=1).fit(X, X[:, 0])
    expected = PCA(0.9, svd_solver="full").fit_transform(X)
    np.testing.assert_allclose(abs(X @ fitted.projection_), abs(expected) / rms(expected))


def test_pretraining_finds_the_factors_without_the_target():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(500, 2))
    X = factors @ rng.normal(size=(2, 30)) + rng.normal(size=(500, 30))

    def explained(epochs):
        net = AutoencoderNetRegressor(1, 2, 0.2, epochs, learning_rate=0.002, epochs=1)
        net.set_params(random_state=0).fit(X, rng.normal(size=500))
        codes = net.network_.activations(net.weights_[0], scale(X))[0]
        return Ridge().fit(codes, factors).score(codes, factors)

    assert explained(1) < 0.8 < explained(100)


@pytest.mark.parametrize("n", [6, 60])
@pytest.mark.parametrize(("k", "categorical"), [(1, False), (1, True), (3, True)])
def test_spectrum_is_the_fisher_informations(n, k, categorical):
    rng = np.random.default_rng(0)
    network, X = Network((4, 3, k), categorical=categorical), rng.normal(size=(n, 4))
    weights = network.start(rng)

    def roots(w):
        """The Fisher information is the Gram matrix of the slopes of these."""
        p = network.activations(w, X)[-1]
        return (2 * np.sqrt(np.c_[p, 1 - p] if k == 1 else p) if categorical else p).ravel()

    jacobian = slopes(roots, weights.astype(float))
    expected = np.linalg.eigvalsh(jacobian @ jacobian.T)
    found = gauss_newton_spectrum(network, weights, X)
    np.testing.assert_allclose(found, expected[-len(found) :], atol=1e-5 * expected[-1])


def test_evidence_follows_the_noise_and_not_the_networks_size():
    def fit(units, noise):
        return BayesianNetRegressor(units, 20, random_state=0).fit(*surface(300, 0, noise)[:2])

    quiet, noisy, larger = fit(10, 0.1), fit(10, 0.8), fit(30, 0.8)
    assert noisy.decay_ > 5 * quiet.decay_
    assert noisy.effective_weights_ < quiet.effective_weights_
    assert larger.effective_weights_ < 1.3 * noisy.effective_weights_


def test_evidence_shrinks_a_fit_to_noise_away():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 2)), rng.normal(size=300)
    assert BayesianNetRegressor(random_state=0).fit(X, y).predict(X).std() < 0.1


def test_elm_is_ridge_regression_on_its_units():
    X, y, _ = surface(100, 0)
    fitted = ELMRegressor(30, penalty=0.05, random_state=0).fit(X, y)
    hidden = np.tanh(scale(X) @ fitted.input_weights_ + fitted.biases_)
    expected = Ridge(0.05 * hidden.var(axis=0).sum()).fit(hidden, y).predict(hidden)
    np.testing.assert_allclose(fitted.predict(X), expected, atol=1e-8)


@pytest.mark.parametrize("units", [5, 40])
def test_held_out_scores_equal_refits(units):
    rng = np.random.default_rng(0)
    hidden, targets = scale(rng.normal(size=(20, units))), scale(rng.normal(size=(20, 3)))
    weights, held_out = ridge_with_held_out(hidden, hidden.T @ hidden, targets, np.array([9, 0.1]))
    np.testing.assert_allclose(weights[1], Ridge(0.1).fit(hidden, targets).coef_.T, atol=1e-8)
    expected = cross_val_predict(Ridge(0.1), hidden, targets, cv=LeaveOneOut())
    np.testing.assert_allclose(held_out[1], expected, atol=1e-8)


def test_k_means_is_scikit_learns():
    X = np.random.default_rng(0).normal(size=(200, 3))
    start = X[np.random.default_rng(1).permutation(200)[:8]]
    expected = KMeans(8, init=start, max_iter=10, tol=0).fit(X).cluster_centers_
    np.testing.assert_allclose(k_means(X, 8, np.random.default_rng(1)), expected, atol=1e-8)


def test_grnn_is_a_gaussian_vote_of_all_rows():
    (X, y, _), labels, X_new = surface(60, 0), classes(60, 3, 0)[1], surface(20, 1)[0] / 2
    X, vote = scale(X), {"n_neighbors": 60, "weights": lambda d: np.exp(-(d**2) / (4 * 0.3**2))}
    np.testing.assert_allclose(
        GRNNRegressor(0.3).fit(X, y).predict(X_new),
        KNeighborsRegressor(**vote).fit(X, y).predict(X_new),
    )
    np.testing.assert_allclose(
        GRNNClassifier(0.3).fit(X, labels).predict_proba(X_new),
        KNeighborsClassifier(**vote).fit(X, labels).predict_proba(X_new),
    )
    far = GRNNRegressor(0.3).fit(X, y).predict([[1e6, 0]])
    assert far == pytest.approx(y[X[:, 0].argmax()])


def test_the_map_is_ordered_and_supervision_turns_it_to_the_signal():
    X = np.random.default_rng(0).normal(size=(800, 6))
    y = expit(3 * X[:, 0])
    blind, taught = (SOMRegressor(6, w, 1.5, random_state=0).fit(X[:500], y[:500]) for w in (0, 1))
    assert rms(taught.predict(X[500:]) - y[500:]) < 0.8 * rms(blind.predict(X[500:]) - y[500:])
    places = np.indices((6, 6)).reshape(2, -1).T
    on_map, in_data = cdist(places, places), cdist(blind.codebook_, blind.codebook_)
    assert in_data[on_map == 1].mean() < 0.7 * in_data[on_map > 2].mean()


@pytest.mark.parametrize(
    "estimator",
    [NeuralNetRegressor(hidden_units=0), DeepNetRegressor(decay=-1), GRNNRegressor(width=np.nan)],
)
def test_impossible_parameters_are_refused(estimator):
    with pytest.raises(ValueError, match="must be"):
        estimator.fit(*surface(20, 0)[:2])
