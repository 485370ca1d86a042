"""Regular expressions in users' files."""

import re
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Pattern:
    """A regular expression, in Python's syntax."""

    # The pattern that the JSON schema uses.
    form: ClassVar[str] = r"[\s\S]+"

    regex: re.Pattern[str]

    def __repr__(self) -> str:
        # `--resume` compares a digest of this text. The repr of a compiled pattern is cut at 200 characters.
        return repr(self.regex.pattern)

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        if not text:
            raise ValueError("an empty pattern would match any text")
        try:
            return cls(re.compile(text, re.MULTILINE))
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"not a regular expression: {error}") from None
