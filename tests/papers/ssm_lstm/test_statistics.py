import math

import numpy as np
import pytest

from trocar.papers.ssm_lstm.hmm import Hmm
from trocar.papers.ssm_lstm.statistics import CumulativeLikelihood, GaborBank, HmmFilter, Statistics

PHASES = 3
HMM = Hmm.counted([np.repeat([0, 1, 2, 1], 9)], phases=PHASES)
WIDTHS = [10 + 20 * index / 9 for index in range(10)]


@pytest.fixture(params=[1, 7, 130])
def outputs(request):
    return np.random.default_rng(request.param).dirichlet(np.ones(PHASES), request.param)


def stepwise(statistic, outputs):
    return np.concatenate([statistic.update(row[None]) for row in outputs])


def literal_csl(outputs):
    return [
        math.log(sum(row[phase] >= level * max(row) for row in outputs) + 1)
        for level in (0.25, 0.5, 1)
        for phase in range(PHASES)
    ]


def literal_gabor(outputs, now, *, two_sided):
    values = []
    for wave in (math.cos, math.sin):
        for width in WIDTHS:
            reach = math.floor(3 * width + 1e-9)
            lags = range(-reach if two_sided else 0, reach + 1)
            envelope = {lag: math.exp(-(lag**2) / (2 * width**2)) for lag in lags}
            response = sum(
                envelope[lag] * wave(2 * math.pi * lag / (4 * width)) * outputs[now - lag]
                for lag in lags
                if 0 <= now - lag < len(outputs)
            )
            values.extend(response / sum(envelope.values()))
    return values


def test_csl_counts_likely_phases_so_far(outputs):
    expected = [literal_csl(outputs[: now + 1]) for now in range(len(outputs))]
    np.testing.assert_allclose(stepwise(CumulativeLikelihood(), outputs), expected)


def test_acausal_csl_counts_those_to_come(outputs):
    expected = [literal_csl(outputs[now + 1 :]) for now in range(len(outputs))]
    np.testing.assert_allclose(CumulativeLikelihood().acausal(outputs), expected)


@pytest.mark.parametrize("two_sided", [False, True])
def test_gabor_bank_is_the_convolution(outputs, two_sided):
    responses = GaborBank().acausal(outputs) if two_sided else stepwise(GaborBank(), outputs)
    for now in {0, len(outputs) // 2, len(outputs) - 1}:
        expected = literal_gabor(outputs, now, two_sided=two_sided)
        np.testing.assert_allclose(responses[now], expected, atol=1e-6)


def test_hmm_statistic_is_the_forward_recursion(outputs):
    expected, prior = [], HMM.start
    for row in outputs:
        joint = [prior[phase] * row[phase] for phase in range(PHASES)]
        expected.append([weight / sum(joint) for weight in joint])
        prior = [np.dot(expected[-1], HMM.transitions[:, to]) for to in range(PHASES)]
    np.testing.assert_allclose(stepwise(HmmFilter(HMM), outputs), expected, atol=1e-8)
    np.testing.assert_array_equal(HmmFilter(HMM).acausal(outputs), HMM.posterior(outputs))


@pytest.mark.parametrize(
    ("kinds", "width"),
    [([], 0), (["hmm"], 3), (["csl"], 9), (["gabor"], 60), (["hmm", "csl", "gabor"], 72)],
)
def test_operations_in_a_batch_do_not_mix(kinds, width):
    outputs = np.random.default_rng(0).dirichlet(np.ones(PHASES), (20, 4))
    together = Statistics(kinds, HMM)
    batched = np.stack([together.update(step) for step in outputs])
    assert together.width == width
    assert batched.shape == (20, 4, width)
    assert together.acausal(outputs[:, 0]).shape == (20, width)
    alone = stepwise(Statistics(kinds, HMM), outputs[:, 2])
    np.testing.assert_allclose(batched[:, 2], alone, atol=1e-6)
