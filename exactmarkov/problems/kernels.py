"""The model of a problem whose kind is a sampler. A chain's asks concern the sampler's kernel."""

from collections.abc import Callable, Mapping
from functools import cached_property

from exactmarkov import samplers
from exactmarkov.api.chain import Chain
from exactmarkov.errors import InvalidInput, located
from exactmarkov.problems.subject import Subject, chain_of
from exactmarkov.verdict import Verdict


class _KernelSubject(Subject):
    of_any_matrix: Mapping[str, Callable[..., Verdict]] = {}

    @cached_property
    def chain(self) -> Chain:
        with located("model"):
            kernel = self._kernel()
            kernel = kernel.lazy(self.table["hold"]) if "hold" in self.table else kernel
            return kernel.starting_from(self.table.get("initial"))

    def _kernel(self) -> Chain:
        raise NotImplementedError


class MetropolisSubject(_KernelSubject):
    """The matrix or the transitions are those of the proposal."""

    options = (*Subject.options, "target", "hold")
    _rule = staticmethod(Chain.metropolis_hastings)

    def _kernel(self) -> Chain:
        if "target" not in self.table:
            raise InvalidInput("a sampler needs `target`: a weight for each state")
        proposal = chain_of(self._given(*self.sources, "states", "convention", "parameters", "rounded"))
        return self._rule(proposal, self.table["target"])


class BarkerSubject(MetropolisSubject):
    _rule = staticmethod(Chain.barker)


class GibbsSubject(_KernelSubject):
    """The joint table is `target` or, as the command line gives it, `matrix`."""

    sources = ("target", "matrix")
    options = ("scan", "order", "weights", "values", "parameters", "convention", "initial", "hold")

    def _kernel(self) -> Chain:
        (target,) = self._given(*self.sources).values()
        kernel = samplers.gibbs(target, **self._given("scan", "order", "weights", "values", "parameters"))
        return kernel.to_convention(self.table.get("convention", "rows"))
