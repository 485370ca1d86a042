"""Text with a word or two changed, for property tests of the readers."""

import re

from hypothesis import strategies as st

_OF_LINES = ["", " ", "\n", "0", "-1", "9" * 30, "9" * 5000, "1e999", "nan", "²", "é", "\\", '"', "|", ":", "(", "null"]
_OF_YAML = ["\n  ", ": ", "- ", "[]", "{}", "[a]", "{a: b}", "~", "''", "*host", "&a ", "<<: ", "$by", "/"]


def damaged(text):
    pieces = re.split(r"(\w+)", text)
    patches = st.sampled_from(_OF_LINES + _OF_YAML) | st.sampled_from(pieces)
    changes = st.dictionaries(st.sampled_from(range(len(pieces))), patches, min_size=1, max_size=2)
    return changes.map(lambda changed: "".join(changed.get(at, piece) for at, piece in enumerate(pieces)))
