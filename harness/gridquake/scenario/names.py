"""The forms of text that goes into file names, submit files, variables and command lines, and must stay text there."""

from typing import Annotated

from gridquake.scenario.yaml_file import Between, Like

Name = Annotated[
    str, Like("[A-Za-z0-9_][A-Za-z0-9_-]{0,63}", "name: use up to 64 ASCII letters, digits, `-` and `_`, no `-` first")
]
Word = Annotated[
    str, Like("[A-Za-z0-9_][A-Za-z0-9_.@,:-]{0,252}", "name: use ASCII letters, digits and `_.@,:-`, no sign first")
]
Variable = Annotated[str, Like("[A-Za-z_][A-Za-z0-9_]*", "name for a variable")]
SettingName = Annotated[str, Like("[A-Za-z_][A-Za-z0-9_.]*", "name for a setting")]
# A block in YAML ends with a line break.
Line = Annotated[str, Like(r"[^\x00\r\n]*\n?", "value: it must be one line")]
Settings = dict[SettingName, Line]
AbsolutePath = Annotated[
    str, Like("(/[A-Za-z0-9_.+-]+)+/?", "folder: give an absolute path of letters, digits and `_.+-`")
]
Image = Annotated[str, Like("[A-Za-z0-9][A-Za-z0-9_.:/@-]*", "name for an image")]
Port = Annotated[int, Between(1, 65535)]
