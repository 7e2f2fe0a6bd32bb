"""Labels and titles are the user's text. They must not drive a terminal, break XML or turn the text round them."""

_JOINERS = "\u200c\u200d"  # Some scripts are spelt with them.


def printable(label: object) -> str:
    r"""On one line, with each hidden character spelt out.

    >>> print(printable("a\nb\x1b[0m\u202e"))
    a b\x1b[0m\u202e
    """

    def shown(letter: str) -> str:
        return (
            " " if letter.isspace() else letter if letter.isprintable() or letter in _JOINERS else ascii(letter)[1:-1]
        )

    text = str(label)
    return text if text.isprintable() else "".join(map(shown, text))
