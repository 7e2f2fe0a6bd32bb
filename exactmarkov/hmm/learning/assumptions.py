"""The four assumptions under which recursive maximum likelihood converges (after Tadić, arXiv:0904.4264).

Their subjects are the paper's. The conditions here are this package's restatement, not the paper's own words, and
docs/methods/learning-theory.md gives them. A compact set of parameters means one inside the model's region.
"""

from collections.abc import Callable
from itertools import combinations

from exactmarkov.algebra.numbers.elementary import derivative
from exactmarkov.algebra.numbers.entries import brief
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar, atoms_in, symbols_in
from exactmarkov.algebra.regions.conditions import Condition, Point, describe
from exactmarkov.asks.verdicts import Verdict, all_of, decide, fails, holds, undecided
from exactmarkov.chains.maths import structure
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.errors import Undecided
from exactmarkov.hmm.emissions.continuous import Density, Gaussian
from exactmarkov.hmm.emissions.family import Categorical, Emissions
from exactmarkov.hmm.learning.step_sizes import PowerLaw, Steps
from exactmarkov.hmm.stored import StoredHMM


def assumptions(model: StoredHMM, steps: Steps, truth: StoredHMM | None) -> Verdict:
    """`truth` is the source of the data, if that is known."""
    checks: dict[str, Callable[[], Verdict]] = {
        "steps": lambda: _steps(steps),
        "ergodicity": lambda: _ergodicity(truth),
        "mixing": lambda: _mixing(model.chain),
        "analyticity": lambda: _analyticity(model, truth),
    }
    parts = {}
    for name, check in checks.items():
        try:
            parts[name] = check()
        except Undecided as error:
            parts[name] = undecided(error)
    return all_of(parts, "All four assumptions hold.")


def _steps(steps: Steps) -> Verdict:
    if not isinstance(steps, PowerLaw):
        return undecided("no finite part of a sequence of step sizes settles its limit; give c, n0 and a")
    if steps.a > 1:
        return fails(f"With a = {steps.a} the step sizes have a finite sum; take 3/4 < a <= 1.", a=steps.a)
    if 4 * steps.a <= 3:
        return fails(f"With a = {steps.a}, Σ α² γ^(2r) is infinite for every r > 1; take 3/4 < a <= 1.", a=steps.a)
    return holds(f"The exponent a = {steps.a} is above 3/4 and at most 1.")


def _ergodicity(truth: StoredHMM | None) -> Verdict:
    if truth is None:
        return undecided("it concerns the source of the data; for simulated data, give `truth`")
    flaws = [*structure.uniqueness_flaws(truth.chain), *structure.aperiodicity_flaws(truth.chain)]
    return decide(truth.chain.region, flaws, "The true chain has one recurrent class, of period 1.")


def _mixing(chain: StoredChain) -> Verdict:
    """The transitions into a state must be within a constant factor of one another."""
    doubt = None
    for j in range(len(chain)):
        column = [row.get(j, ZERO) for row in chain.all_rows]
        total = sum(column, ZERO)
        for i, entry in enumerate(column if total else ()):
            if not chain.region.may_allow(Condition(entry, "=")):
                continue
            if (point := chain.region.find(Condition(entry, "="), Condition(total, ">"))) is not None:
                pair = source, target = chain.states[i], chain.states[j]
                return _fails_at(point, f"State {target} can be entered, but not from state {source}", entry=pair)
            doubt = f"the transitions into state {chain.states[j]} can vanish together"
    return undecided(doubt) if doubt else holds("Every state that can be entered can be entered from every state.")


def _analyticity(model: StoredHMM, truth: StoredHMM | None) -> Verdict:
    family, region = model.emissions, model.chain.region
    for name, (function, argument, _) in atoms_in([*model.chain.formulas, *family.scalars()]).items():
        if function in ("abs", "sqrt") and region.may_allow(Condition(argument, "=")):
            return undecided(f"the formula {name} may not be analytic where {brief(argument)} = 0")
    if isinstance(family, Categorical):
        return _finite_alphabet(model.chain, family)
    entries = {entry for row in model.matrix for entry in row}
    weights = {weight for _, law in family.laws() for weight in law}
    if any(region.may_allow(Condition(entry, "=")) for entry in entries | weights):
        return undecided("for densities, the check needs transitions and mixture weights that cannot be zero")
    if _has_fixed_components(family):
        verdict = holds("The emissions are positive mixtures of fixed Gaussian densities.")
    elif isinstance(family, Gaussian) and family.covariances is None:
        verdict = _gaussian(model.chain, family)
    else:
        return undecided("there are checks only for finite alphabets, scalar Gaussians and mixtures of fixed Gaussians")
    if verdict.status == "holds" and (truth is None or any(isinstance(x, Density) for x in truth.emissions.leaves())):
        need = "What remains is that the data have a fourth moment; give a `truth` of a named family"
        return undecided(f"{verdict.explanation} {need}")
    return verdict


def _finite_alphabet(chain: StoredChain, family: Categorical) -> Verdict:
    """By compactness, it is enough that no normaliser vanishes at a real point. It is least at a corner."""
    emitted = family.all_rows
    for y, label in enumerate(family.alphabet):
        for i, row in enumerate(chain.all_rows):
            if not all(chain.region.may_allow(Condition(x * emitted[j][y], "=")) for j, x in row.items()):
                continue
            factors = dict.fromkeys(x * emitted[j][y] for j, x in row.items())
            if (point := chain.region.find(*(Condition(x, "=") for x in factors))) is not None:
                reason = f"The symbol {label} cannot follow state {chain.states[i]}, so its log-probability is infinite"
                return _fails_at(point, reason, symbol=label, state=chain.states[i])
    return holds("The alphabet is finite, the formulas are analytic, and every symbol can follow every state.")


def _gaussian(chain: StoredChain, family: Gaussian) -> Verdict:
    """One law must dominate each tail: the widest or, of those with one variance formula, the outermost.

    Let two widest laws tie at a point, by a gap that moves with some symbol. The logarithm of their ratio is a
    quadratic in y, so a change of the symbol that shrinks as y grows makes it iπ, and the normaliser zero.
    """
    widths, doubt = family.sigmas or family.variances, None
    for i, j in combinations(range(len(chain)), 2):
        if not (gap := (widths[i] - widths[j]) or (family.means[i] - family.means[j])):
            continue
        leads = [widths[i] - width for k, width in enumerate(widths) if k not in (i, j)]
        if not chain.region.may_allow(Condition(gap, "="), *(Condition(lead, ">=") for lead in leads)):
            continue
        tie = f"states {chain.states[i]} and {chain.states[j]} tie for the heaviest tail"
        for slope in _free_slopes(chain, gap):
            point = chain.region.find(Condition(gap, "="), Condition(slope, "!="), *(Condition(x, ">") for x in leads))
            if point is not None:
                reason = f"Complex zeros of the likelihood come arbitrarily near as observations grow, where {tie}"
                return _fails_at(point, reason, states=(chain.states[i], chain.states[j]))
        doubt = f"it may be that {tie}"
    return undecided(doubt) if doubt else holds("Everywhere in the region, one Gaussian law dominates each tail.")


def _free_slopes(chain: StoredChain, value: Scalar) -> list[Scalar]:
    """The derivatives by each symbol; none if an equation ties the symbols together."""
    is_tied = any(condition.relation == "=" for condition in chain.region.conditions)
    return [] if is_tied else [derivative(value, name) for name in sorted(symbols_in([value]))]


def _has_fixed_components(family: Emissions) -> bool:
    return all(isinstance(leaf, Gaussian) and not symbols_in(leaf.scalars()) for leaf in family.leaves())


def _fails_at(point: Point, reason: str, **facts: object) -> Verdict:
    if not point:
        return fails(f"{reason}.", **facts)
    return Verdict("fails", f"{reason}. Take {describe(point)}.", facts={**facts, "at": point})
