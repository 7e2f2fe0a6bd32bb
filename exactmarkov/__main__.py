"""`python -m exactmarkov`."""

from exactmarkov.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
