from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import steadfit as sf
from benchmarks.studies.quantile_paths import BLOCKS, STRUCTURE, TAUS, default, draw, published
from steadfit.pathmodel.engine.least_squares import fit_least_squares
from steadfit.pathmodel.engine.quantiles import fit_quantiles, regress_scores
from steadfit.pathmodel.engine.sample import prepare
from steadfit.pathmodel.engine.structure import SCHEMES, Structure

CHAIN = np.triu(np.ones((4, 4), bool), 1)


def smoothed_slopes(X, y, tau, h):
    design = np.column_stack([np.ones(len(y)), X])

    def gradient(coef):
        return design.T @ (tau - special.ndtr((design @ coef - y) / h))

    return optimize.root(gradient, np.linalg.lstsq(design, y)[0] + 0.1, tol=1e-12).x[1:]


@pytest.mark.parametrize("tau", [0.2, 0.75])
def test_smoothed_fit_is_a_fixed_point_of_the_stated_steps(tau):
    structure = Structure(BLOCKS, CHAIN, mode_b=(False, True, False, False))
    sample = prepare(draw(150, 1, unequal_variance=True), structure)
    fit = fit_quantiles(sample, structure, [tau], tol=1e-11)
    W, h = fit.weights[0], 0.7 * ((np.log(150) + 1) / 150) ** 0.4
    scores = sample.values @ W
    proxies = scores @ (np.sign(scores.T @ scores) - np.eye(4))
    for k, block in enumerate(map(list, BLOCKS)):
        items, proxy = sample.values[:, block], proxies[:, k] / proxies[:, k].std()
        if k == 1:
            slopes = smoothed_slopes(items, proxy, tau, h)
        else:
            slopes = np.ravel([smoothed_slopes(proxy, item, tau, h) for item in items.T])
        assert_allclose(W[block, k], slopes / (items @ slopes).std(), atol=1e-7)
        loadings = [smoothed_slopes(scores[:, k], item, tau, h)[0] for item in items.T]
        assert_allclose(fit.loadings[0, block, k], loadings, atol=1e-7)
    expected = smoothed_slopes(scores[:, :3], scores[:, 3], tau, h)
    assert_allclose(fit.paths[0, :3, 3], expected, atol=1e-7)
    slopes, pseudo_r2 = regress_scores(sample.weights, scores[:, :3], scores[:, 3], tau, h)
    assert_allclose([*slopes, pseudo_r2], [*expected, fit.pseudo_r2[0, 3]], atol=1e-7)


def test_default_fits_converge_where_exact_ones_cycle():
    samples = [draw(69, seed) for seed in range(40)]
    assert all(fit.converged.all() and not fit.cycle.any() for fit in map(default, samples))
    exact = list(map(published, samples))
    assert np.mean([fit.cycle > 1 for fit in exact]) > 0.03
    assert np.mean([fit.converged for fit in exact]) > 0.97


def test_a_cycle_is_averaged_over():
    raw, t, fit = next(
        (raw, t, fit)
        for raw in (draw(69, seed) for seed in range(40))
        for fit in [published(raw)]
        for t in np.flatnonzero(fit.cycle == 2)
    )
    sample = prepare(raw, STRUCTURE)
    Z, member = sample.values, STRUCTURE.membership(12)
    states = [member * 1.0]
    for _ in range(fit.iterations[t]):
        scores = Z @ states[-1]
        scores /= scores.std(axis=0)
        proxies = scores @ (np.sign(scores.T @ scores) * (STRUCTURE.paths | STRUCTURE.paths.T))
        W = np.zeros(member.shape)
        for h, k in np.argwhere(member):
            W[h, k] = sf.quantile_regression(proxies[:, k], Z[:, h], tau=TAUS[t]).coef[0]
        states.append(W / (Z @ W).std(axis=0))
    mean = states[-1] + states[-2]
    assert_allclose(fit.weights[t], mean / (Z @ mean).std(axis=0), atol=1e-9)


@pytest.mark.parametrize("method", [default, published])
def test_counts_are_repeated_rows(method):
    raw = draw(101, 2, outliers="cell", share=0.03)
    counts = np.random.default_rng(0).multinomial(101, np.full(101, 1 / 101))
    counted, repeated = method(raw, counts=counts), method(raw.repeat(counts, axis=0))
    assert_allclose(counted.paths, repeated.paths, atol=1e-8)


def test_reversed_items_mirror_the_levels():
    raw = draw(200, 3, unequal_variance=True)
    assert_allclose(default(-raw).paths, default(raw).paths[::-1], atol=1e-5)


def test_a_resample_keeps_the_orientation_of_the_full_fit():
    raw = draw(200, 4)
    full = default(raw)
    assert (np.sign(full.paths[:, 4, :4]) == [1, -1, 1, 1]).all()
    R = np.corrcoef(raw.T)[None]
    turned = fit_least_squares(R, STRUCTURE, start=-full.anchors).weights
    assert_allclose(turned, -fit_least_squares(R, STRUCTURE).weights, atol=1e-6)
    start = replace(full, anchors=full.anchors * [1, 1, 1, 1, -1])
    assert (np.sign(default(raw, start=start).paths[:, 4, :4]) == [-1, 1, -1, -1]).all()


def test_ridge_fits_a_singular_block():
    raw = draw(200, 5)
    raw[:, 2] = raw[:, 0] + raw[:, 1]
    R = np.corrcoef(raw.T)
    plain = Structure(BLOCKS[:2], CHAIN[:2, :2], mode_b=(True, False))
    failed = fit_least_squares(R[None], plain)
    assert not failed.converged[0]
    assert np.isnan(failed.weights).all()
    ridged = replace(plain, ridge=(0.3, 0.0))
    W = fit_least_squares(R[None], ridged, tol=1e-12).weights[0]
    expected = -np.linalg.solve(R[:3, :3] + 0.3 * np.eye(3), R[:3] @ W[:, 1])
    assert_allclose(W[:3, 0], expected / np.sqrt(expected @ R[:3, :3] @ expected))
    for smoothing in (None, 0):
        fit = fit_quantiles(prepare(raw, ridged), ridged, [0.5], smoothing=smoothing)
        assert_allclose(fit.weights[0], W, atol=0.25)


def test_a_lone_construct_is_its_first_principal_component():
    R = np.corrcoef(draw(100, 6)[:, :3].T)
    W = fit_least_squares(R[None], Structure(BLOCKS[:1], CHAIN[:1, :1]), tol=1e-12).weights[0]
    sizes, directions = np.linalg.eigh(R)
    assert_allclose(W[:, 0], np.abs(directions[:, -1]) / np.sqrt(sizes[-1]))


def test_items_that_cancel_still_start():
    raw = draw(100, 7)
    raw[:, 1] = -raw[:, 0]
    structure = Structure(((0, 1), BLOCKS[3]), CHAIN[:2, :2])
    fit = fit_quantiles(prepare(raw, structure), structure, [0.5], smoothing=0)
    assert_allclose(fit.weights[0, :2, 0], [0.5, -0.5])


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("smoothing", [None, 0])
def test_a_constant_item_fails_quietly(scheme, smoothing):
    raw = draw(50, 8)
    raw[:, 4] = 0.1
    sample = prepare(raw, STRUCTURE, robust=True)
    fit = fit_quantiles(sample, STRUCTURE, TAUS, scheme=scheme, smoothing=smoothing)
    assert list(np.flatnonzero(np.isnan(sample.scale.spread))) == [4]
    assert not fit.converged.any()
    assert np.isnan(fit.paths).all()
