"""Reading each format with somebody else's parser."""

import csv
import io

from junitparser import JUnitXml
from pypdf import PdfReader


def junit_cases(content):
    """The results of each test case, by its name."""
    (suite,) = JUnitXml.fromstring(content)
    return {case.name: case.result for case in suite}


def junit_outcomes(content):
    return {
        name: [type(it).__name__.lower() for it in results]
        for name, results in junit_cases(content).items()
    }


def pdf_pages(content):
    pages = PdfReader(io.BytesIO(content), strict=True).pages
    return [" ".join(page.extract_text().split()) for page in pages]


def text_of(content):
    return " ".join(pdf_pages(content)) if content.startswith(b"%PDF") else content.decode()


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
