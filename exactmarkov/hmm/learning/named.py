"""An array with an entry for each symbol."""

from typing import Any

import numpy as np

from exactmarkov.errors import unknown


class Named(np.ndarray[Any, np.dtype[np.float64]]):
    """Doubles in the order of `names`, indexed by position or by name. Arrays computed from it have no names."""

    names: tuple[str, ...] = ()

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key not in self.names:
                raise unknown("symbol", key, self.names)
            key = self.names.index(key)
        return self.view(np.ndarray)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array.view(np.ndarray)[()]

    def __reduce__(self) -> tuple[Any, ...]:
        return named, (np.array(self), self.names)

    def __repr__(self) -> str:
        return repr(self.to_dict() if self.names else self.view(np.ndarray))

    def to_dict(self) -> dict[str, float]:
        return dict(zip(self.names, self.tolist(), strict=True))


def named(values: np.ndarray[Any, Any], names: tuple[str, ...]) -> Named:
    result = values.view(Named)
    result.names = names
    return result
