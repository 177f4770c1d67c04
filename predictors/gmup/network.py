"""The neural network: one layer of tanh units and a positive-linear output, trained by Levenberg-Marquardt.

Its weights are one vector: a row of input weights and a bias for each hidden unit, then the output's weights and bias.
"""

import numpy as np

from cafabench.datasets.arrays import Floats

ITERATIONS = 30
_BLOCK = 2048  # rows of the Jacobian at a time, which keeps them in the processor's cache


def with_bias(inputs: Floats) -> Floats:
    return np.column_stack([inputs, np.ones(len(inputs))])


def _layers(weights: Floats, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The hidden units' values, their weights in the output, and the output before it is made positive."""
    units = (len(weights) - 1) // (inputs.shape[1] + 1)
    hidden = np.tanh(inputs @ weights[: -units - 1].reshape(units, -1).T)
    return hidden, weights[-units - 1 : -1], hidden @ weights[-units - 1 : -1] + weights[-1]


def output(weights: Floats, inputs: Floats) -> Floats:
    """`inputs` end with a column of ones."""
    return np.maximum(_layers(weights, inputs)[2], 0)


def jacobian(weights: Floats, inputs: Floats, scale: Floats) -> Floats:
    """The derivative of each row's output, times its `scale`, by each weight."""
    hidden, outgoing, linear = _layers(weights, inputs)
    scale = (scale * (linear > 0))[:, None]
    into_hidden = np.einsum("ru,ri->rui", scale * outgoing * (1 - hidden**2), inputs).reshape(len(inputs), -1)
    return np.hstack([into_hidden, scale * hidden, scale])


def initial(inputs: int, units: int, mean: float, seed: int) -> Floats:
    """Small weights around an output of `mean`: an output that starts below zero has no gradient, and never learns."""
    random = np.random.RandomState(seed)
    return np.concatenate([random.normal(0, 0.5, units * inputs), random.normal(0, 0.1 * mean / units, units), [mean]])


def train(
    inputs: Floats, targets: Floats, importance: Floats, units: int, seed: int, iterations: int = ITERATIONS
) -> Floats:
    """The weights that minimise the sum of importance x (output - target)^2."""
    scale = np.sqrt(importance / importance.sum())
    weights = initial(inputs.shape[1], units, float(np.average(targets, weights=importance)), seed)
    residuals = scale * (output(weights, inputs) - targets)
    damping = 1e-3
    for _ in range(iterations):
        curvature, gradient = np.zeros((len(weights), len(weights))), np.zeros(len(weights))
        for start in range(0, len(inputs), _BLOCK):
            rows = slice(start, start + _BLOCK)
            block = jacobian(weights, inputs[rows], scale[rows])
            curvature += block.T @ block
            gradient += residuals[rows] @ block
        while damping < 1e6:
            trial = weights - np.linalg.solve(curvature + damping * np.eye(len(weights)), gradient)
            trial_residuals = scale * (output(trial, inputs) - targets)
            if trial_residuals @ trial_residuals < residuals @ residuals:
                weights, residuals = trial, trial_residuals
                damping = max(damping / 3, 1e-8)
                break
            damping *= 4
        else:  # no step lowers the error any more
            break
    return weights
