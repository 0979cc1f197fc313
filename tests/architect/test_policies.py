import io
import zipfile

import pytest
from docx import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.architect.drafting import POLICY
from tillproof.architect import policies
from tillproof.architect.extraction import MAX_PAGES, MAX_UNPACKED_BYTES, Unreadable, extract
from tillproof.infra.errors import InvalidInput

SENTENCE = "Refunds are given within 30 days."


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def named(**entries):
    return DictionaryObject({NameObject(f"/{name}"): it for name, it in entries.items()})


def pdf(*texts, password=None):
    writer = PdfWriter()
    font = named(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in texts:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    return saved(writer.write)


def zipped(name, content):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(name, content)

    return saved(write)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_text_reads_the_same_however_it_was_saved(encoding):
    data = f"{POLICY}\n".replace("\n", "\r\n").encode(encoding)
    assert policies.from_file(data, "policy.md").text == POLICY


def test_a_pdf_is_read_apart_and_its_scanned_pages_are_named():
    policy = policies.from_file(pdf(SENTENCE, "", password=""), "no\0extension")
    assert (policy.name, policy.text) == ("noextension", SENTENCE)
    assert policy.warning.endswith("scans: 2.")
    with pytest.raises(InvalidInput, match="probably a scan"):
        policies.from_file(pdf(""), "scan.pdf")


def test_a_word_file_is_read_in_order_with_its_tables_and_tracked_changes():
    document = Document()
    paragraph = document.add_paragraph("Refund up to ")
    for change in (
        "<w:del {}><w:r><w:delText>€90</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>€40</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Returns", "30 days"
    document.add_paragraph("That is all.")
    text = extract(saved(document.save)).text
    assert text == "Refund up to €40\nReturns | 30 days\nThat is all.\n"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pdf(SENTENCE, password="made-up"), "needs a password"),
        (lambda: pdf(*[""] * (MAX_PAGES + 1)), "over 200 pages"),
        (lambda: pdf(SENTENCE)[:200], "PDF is damaged"),
        (lambda: zipped("content.xml", "An OpenDocument text"), "not a Word file"),
        (lambda: zipped("word/document.xml", "<"), "Word file is damaged"),
        (lambda: zipped("word/document.xml", bytes(MAX_UNPACKED_BYTES + 1)), "unpacks to over"),
    ],
)
def test_a_document_that_cannot_be_read_names_the_cause(make, cause):
    with pytest.raises(Unreadable, match=cause):
        extract(make())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(100), "old format"),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (lambda: rb"{\rtf1 Refunds are given within 30 days.}", "rich text"),
        (lambda: POLICY.encode("cp1252"), "save it as UTF-8"),
        (lambda: b"\x89PNG\r\n\x1a\n", "picture"),
        (lambda: b"", "too little text"),
        (lambda: b"word " * 13_000, "the most is 60,000"),
        (lambda: bytes(policies.MAX_BYTES + 1), "over 10 MB"),
    ],
)
def test_any_other_file_names_the_cause(make, cause):
    with pytest.raises(InvalidInput, match=cause):
        policies.from_file(make(), "policy")
