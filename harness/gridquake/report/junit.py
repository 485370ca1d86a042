"""Writes results as JUnit XML, with a suite for each build and a case for each run."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gridquake.report.builds import Build
from gridquake.report.standing import in_brief, standing
from gridquake.report.terminal import describe
from gridquake.report.text import clean
from gridquake.verdicts.result import Result

# An accepted finding is skipped, as an expected failure is in pytest.
_TAGS = {
    "violated": "failure",
    "inconclusive": "error",
    "error": "error",
    "accepted": "skipped",
    "unsupported": "skipped",
}
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(builds: list[Build]) -> str:
    root = Element("testsuites", name="gridquake")
    for build in builds:
        suite = SubElement(root, "testsuite", name=clean(build.title))
        properties = SubElement(suite, "properties")
        for name, value in build.chosen + build.described:
            SubElement(properties, "property", name=name, value=clean(value))
        for label, runs in build.scenarios.items():
            # Make the names unique, because CI systems keep only one case of each name.
            seeds: Counter[int | None] = Counter()
            for run in runs:
                seeds[run.seed] += 1
                again = f", run {seeds[run.seed]}" * (seeds[run.seed] > 1)
                suite.append(_case(run, label + f" (seed {run.seed}{again})" * (len(runs) > 1), build.title))
        _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(result: Result, name: str, build: str) -> Element:
    case = Element("testcase", name=clean(name), classname=clean(build), time=f"{result.took_s or 0:.3f}")
    if tag := _TAGS.get(standing(result)):
        SubElement(case, tag, type=standing(result), message=clean(in_brief(result))).text = describe(result)
    return case


def _count(element: Element) -> None:
    element.attrib |= {name: str(len([*element.iter(tag)])) for name, tag in _COUNTS.items()}
    element.set("time", f"{sum(float(case.attrib['time']) for case in element.iter('testcase')):.3f}")
