from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trocar.papers.ssm_lstm.hmm import Hmm

CHAINS = given(seed=st.integers(0, 999), steps=st.integers(1, 5), phases=st.integers(2, 3))


def random_chain(seed, steps, phases):
    draw = np.random.default_rng(seed).dirichlet
    ones = np.ones(phases)
    return Hmm(draw(ones), draw(ones, phases)), draw(ones, steps)


def every_path(hmm, evidence):
    weights = {}
    for path in product(range(len(hmm.start)), repeat=len(evidence)):
        weights[path] = hmm.start[path[0]] * evidence[0, path[0]]
        for step in range(1, len(path)):
            weights[path] *= hmm.transitions[path[step - 1], path[step]]
            weights[path] *= evidence[step, path[step]]
    return weights


def marginal(hmm, evidence, step):
    totals = np.zeros(len(hmm.start))
    for path, weight in every_path(hmm, evidence).items():
        totals[path[step]] += weight
    return totals / totals.sum()


@CHAINS
def test_filter_is_the_marginal_over_paths_so_far(seed, steps, phases):
    hmm, evidence = random_chain(seed, steps, phases)
    expected = [marginal(hmm, evidence[: step + 1], step) for step in range(steps)]
    np.testing.assert_allclose(hmm.filter(evidence), expected, atol=1e-8)


@CHAINS
def test_posterior_is_the_marginal_over_whole_paths(seed, steps, phases):
    hmm, evidence = random_chain(seed, steps, phases)
    expected = [marginal(hmm, evidence, step) for step in range(steps)]
    np.testing.assert_allclose(hmm.posterior(evidence), expected, atol=1e-8)


@CHAINS
def test_viterbi_is_the_heaviest_path(seed, steps, phases):
    hmm, evidence = random_chain(seed, steps, phases)
    weights = every_path(hmm, evidence)
    assert tuple(hmm.viterbi(evidence)) == max(weights, key=weights.get)


def test_transitions_are_counted_within_operations_and_across_gaps():
    sequences = [np.array([0, 0, -1, 1]), np.array([-1, 1, 1]), np.array([-1])]
    hmm = Hmm.counted(sequences, phases=2, pseudo_count=1)
    np.testing.assert_allclose(hmm.transitions, [[2 / 4, 2 / 4], [1 / 3, 2 / 3]])
    np.testing.assert_allclose(hmm.start, [0.5, 0.5])


def test_smoothing_drops_a_flicker_and_keeps_a_clear_short_phase():
    truth = np.repeat([0, 1, 2, 1], [200, 3, 200, 3])
    evidence = np.eye(3)[truth] * 0.997 + 0.001
    evidence[50] = [0.3, 0.0, 0.7]
    assert Hmm.counted([truth], phases=3).viterbi(evidence).tolist() == truth.tolist()


def test_hours_of_certain_and_contradictory_evidence_stay_finite():
    hmm = Hmm.counted([np.repeat([0, 1], 5000)], phases=2)
    evidence = np.eye(2, dtype=np.float32)[np.arange(5000) % 2]
    np.testing.assert_allclose(hmm.posterior(evidence).sum(1), 1)
