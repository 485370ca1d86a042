"""The allowed forms of text that goes into file names, submit files, variables and command lines.

The forms make sure that such text is never read as syntax there.
"""

from typing import Annotated

from gridquake.scenario.yaml_file import Between, Like

Name = Annotated[
    str,
    Like(
        "[A-Za-z0-9_][A-Za-z0-9_-]{0,63}",
        "name: use up to 64 ASCII letters, digits, `-` and `_`, and do not start with `-`",
    ),
]
Word = Annotated[
    str,
    Like(
        "[A-Za-z0-9_][A-Za-z0-9_.@,:-]{0,252}",
        "name: use ASCII letters, digits and `_.@,:-`, and start with a letter, a digit or `_`",
    ),
]
Variable = Annotated[str, Like("[A-Za-z_][A-Za-z0-9_]*", "name for a variable")]
SettingName = Annotated[str, Like("[A-Za-z_][A-Za-z0-9_.]*", "name for a setting")]
# One line break is allowed at the end, because a YAML block ends with a line break.
Line = Annotated[str, Like(r"[^\x00\r\n]*\n?", "value: it must be one line")]
Settings = dict[SettingName, Line]
AbsolutePath = Annotated[
    str, Like("(/[A-Za-z0-9_.+-]+)+/?", "folder: give an absolute path of letters, digits and `_.+-`")
]
Image = Annotated[str, Like("[A-Za-z0-9][A-Za-z0-9_.:/@-]*", "name for an image")]
Port = Annotated[int, Between(1, 65535)]
