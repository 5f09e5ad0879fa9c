"""Learning what each regime targets, and checking what it is said to target."""

import numpy as np

from kdc.core.arrays import Bools
from kdc.discovery.bridge.outline.changes import Changes
from kdc.discovery.bridge.outline.influence import NOTICEABLE
from kdc.discovery.bridge.outline.survey import Survey

# The least change in a mechanism, in nats a row, that makes its variable a further target. More is
# asked where the regime has moved the parents, perhaps to where the fit is poor; and more still of
# a target's child, in which a hidden cause that they share would show as a change.
SLIGHT = 0.08  # a shift of 0.4 standard deviations
LARGE = 0.32  # of 0.8
DRASTIC = 1.0  # of 1.4


def first_guess(survey: Survey, declared: Bools) -> Bools:
    """A target changes both by itself and given its blanket; its children and parents do one each.

    Its confounded partners can do both, so of variables related to each other only the strongest
    is taken, unless the change is drastic. Declared targets come first.
    """
    conditional = survey.moved(survey.conditional)
    both = np.minimum(survey.moved(survey.marginal), conditional)
    size = survey.conditional.size()
    both[size < SLIGHT], drastic = 0, size > 2 * DRASTIC
    hit = declared.copy()
    for regime, evidence in enumerate(both):
        changed = np.flatnonzero(evidence > 0)
        if len(changed) and not declared[regime, changed].any():
            hit[regime] = False
        for variable in changed[np.argsort(-evidence[changed], kind="stable")]:
            hit[regime, variable] |= (
                drastic[regime, variable] or not survey.related[variable, hit[regime]].any()
            )
        if not hit[regime].any() and conditional[regime].max() > 0:
            hit[regime, conditional[regime].argmax()] = True
    return hit


def by_activity(survey: Survey, declared: Bools, guess: Bools) -> bool:
    """Whether the interventions change what their targets do, rather than how much of them is read.

    That shows as declared targets of which half or more stay where they were, while other
    mechanisms change. A wrong label shows the same way, but as one variable unrelated to it.
    """
    still = declared & (survey.marginal.evidence(survey.batch) < NOTICEABLE)
    others = guess & ~declared & declared.any(axis=1, keepdims=True)
    mislabelled = (others.sum(axis=1) == 1) & ~(others & (declared @ survey.related)).any(axis=1)
    spilling = others.any(axis=1).sum()
    return bool(2 * still.sum() >= declared.sum() and spilling > max(2 * mislabelled.sum(), 1))


def trusting(survey: Survey, declared: Bools, guess: Bools) -> Bools:
    """The declared targets alone, where a change in a residual says little: if batches shift every
    variable, or if a target leaves its usual range, and every fit with it."""
    unsure = declared & (survey.beyond | (survey.batch[0] > 0))
    return np.where(unsure.any(axis=1, keepdims=True), declared, guess)


def first_children(survey: Survey, declared: Bools) -> Bools:
    """Where regimes act on activity: the neighbours of each target that it moves."""
    return children(declared, survey.related) & (survey.moved(survey.marginal) > 0)


def revise(survey: Survey, declared: Bools, hit: Bools, changes: Changes, parents: Bools) -> Bools:
    """The variables whose own noise `changes`. That of a target's confounded partner does not.

    `parents[cause, effect]` are the arrows of the fit that gave the noise terms.
    """
    moved, size = survey.moved(changes), changes.size()
    stirred = survey.marginal.evidence(survey.batch) > NOTICEABLE
    least = np.where(children(stirred, parents), LARGE, SLIGHT)
    least[children(hit, parents)] = DRASTIC
    least[children(survey.beyond, parents) & ~hit] = np.inf
    found = (moved > 0) & (size > least) & (stirred | hit)
    found |= declared & (changes.evidence(survey.batch) > NOTICEABLE) & (hit | (size > SLIGHT))
    for regime in np.flatnonzero(~found.any(axis=1)):
        if declared[regime].any():
            found[regime] = declared[regime]
        elif (candidates := (moved[regime] > 0) & (stirred | hit)[regime]).any():
            found[regime, np.where(candidates, moved[regime], 0).argmax()] = True
    # Where some declared target is borne out, the others are merely too weak to see.
    return np.asarray(found | declared & (found & declared).any(axis=1, keepdims=True))


def children(variables: Bools, parents: Bools) -> Bools:
    return np.asarray(variables.astype(np.float32) @ parents.astype(np.float32) > 0)
