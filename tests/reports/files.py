"""Reading each format with somebody else's parser."""

import csv
import io
from xml.etree import ElementTree


def junit_cases(content):
    """The results of each test case, by its name."""
    (suite,) = ElementTree.fromstring(content)
    return {case.get("name"): list(case) for case in suite.iter("testcase")}


def junit_outcomes(content):
    return {name: [it.tag for it in results] for name, results in junit_cases(content).items()}


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
