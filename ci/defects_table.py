"""Writes the table in docs/defects.md.

Usage: python ci/defects_table.py
"""

import re
from pathlib import Path

from gridquake.schedulers.reference import DEFECTS

PAGE = Path(__file__).parent.parent / "docs" / "defects.md"


def table() -> str:
    rows = [["Mechanism", "Breaks", "Public report", "`gridquake run`"], ["---"] * 4]
    for name, defect in DEFECTS.items():
        breaks = (" or " if defect.any_suffices else " and ").join(f"`{it}`" for it in defect.invariants)
        report = re.sub(r"^(\S+/\S+)#(\d+)$", r"[\g<0>](https://github.com/\1/issues/\2)", defect.report)
        command = f"{defect.scenario} --defect {name}" + " --runtime docker" * defect.has_real_cost
        rows.append([defect.description, breaks, report, f"`{command}`"])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def page() -> str:
    return re.sub(r"(?s)(?<=<!-- defects -->\n).*(?=<!-- end -->)", lambda _: table(), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(page())
