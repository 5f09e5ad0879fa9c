"""The non-Gaussian and nonlinear methods of lingam and causal-learn, with their default settings.

Each gives [arrows, bidirected edges], as pairs of column positions.
"""

import warnings

import numpy as np

warnings.simplefilter("ignore")

LEAST_WEIGHT = 0.15  # standardised; LongitudinalLiNGAM leaves its lagged effects unpruned


def _edges(matrix):
    """From weights [effect, cause], in which NaN stands for a hidden cause."""
    arrows, arcs = np.nan_to_num(matrix).T != 0, np.triu(np.isnan(matrix) | np.isnan(matrix).T, 1)
    return [np.argwhere(arrows).tolist(), np.argwhere(arcs).tolist()]


def _fitted(name, *arguments, **options):
    import lingam

    np.random.seed(0)  # noqa: NPY002  (LiM draws from the global generator)
    model = getattr(lingam, name)(**options)
    model.fit(*arguments)
    return model


def plain(values, name):
    return _edges(_fitted(name, values).adjacency_matrix_)


def resit(values):
    from sklearn.ensemble import RandomForestRegressor

    forest = RandomForestRegressor(max_depth=4, random_state=0)  # as in lingam's tutorial
    return _edges(_fitted("RESIT", values, regressor=forest).adjacency_matrix_)


def grouped(values, groups):
    return _edges(_fitted("GroupDirectLiNGAM", values, groups).adjacency_matrix_)


def mixed(values):
    continuous = np.array([[len(np.unique(column)) > 2 for column in values.T]], dtype=float)
    return _edges(_fitted("LiM", values, continuous).adjacency_matrix_.T)


def longitudinal(values, waves):
    """It has no answer within the first wave, so DirectLiNGAM gives that."""
    parts = np.split(values, waves, axis=1)
    width, fitted = parts[0].shape[1], _fitted("LongitudinalLiNGAM", parts).adjacency_matrices_
    blocks = np.zeros((waves, width, waves, width))
    blocks[0, :, 0] = _fitted("DirectLiNGAM", parts[0]).adjacency_matrix_
    for wave in range(1, waves):
        now, before = fitted[wave]
        sizes = np.abs(before) * parts[wave - 1].std(axis=0) / parts[wave].std(axis=0)[:, None]
        blocks[wave, :, wave], blocks[wave, :, wave - 1] = now, before * (sizes > LEAST_WEIGHT)
    return _edges(blocks.reshape(values.shape[1], -1))


def causal_learn_lingam(values, name):
    from causallearn.search.FCMBased import lingam

    model = getattr(lingam, name)()
    model.fit(values)
    return _edges(model.adjacency_matrix_)


def causal_learn_pair(values, name):
    """The direction whose noise passes the test of independence better."""
    from importlib import import_module

    model = getattr(import_module(f"causallearn.search.FCMBased.{name}.{name}"), name)()
    forward, backward = model.cause_or_effect(values[:, :1], values[:, 1:])
    return [[[0, 1] if forward > backward else [1, 0]], []]
