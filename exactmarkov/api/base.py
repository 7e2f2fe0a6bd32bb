"""What every topic of asks shares."""

from typing import Any, Self

from exactmarkov.chains.model import Model
from exactmarkov.domains.region import Region


class HasModel:
    _model: Model
    _initial: Any  # The default starting law, as given.

    @property
    def _region(self) -> Region:
        return self._model.region

    @property
    def _generic_region(self) -> Region:
        return self._model.generic_region

    def _on(self, region: Region) -> Self:
        raise NotImplementedError
