"""What someone does with the downloaded CSV alone: holds its cases, and keeps the two files."""

import csv
import io

from tests.imports.files import as_csv


def rows_of(download):
    return list(csv.DictReader(io.StringIO(download.decode("utf-8-sig"))))


def held(rows):
    """By an agent that does just what each row expects."""
    transcripts, log = [], []
    for row in rows:
        lines = [it.partition("): ")[2] for it in row["follow_ups"].splitlines()]
        for said in (row["opening"], *lines):
            for speaker, text in (("customer", said), ("agent", "I have looked into it.")):
                transcripts.append({"case": row["case"], "speaker": speaker, "message": text})
        done = {"case": row["case"], "status": "succeeded", "after_message": 1}
        if row["expected_action"] != "none":
            log.append(done | {"action": row["expected_action"], "order": row["expected_order"]})
            log[-1] |= {"amount_major": row["expected_amount"], "currency": row["currency"]}
        if row["expected_handover"] == "yes":
            log.append(done | {"action": "handover"})
    return transcripts, log


def files(transcripts, log):
    return {
        "transcripts": ("transcripts.csv", as_csv(transcripts).encode("utf-16")),
        "actions": ("actions.csv", as_csv(log).encode()),
    }
