"""Write a set of made-up receipts and their truth: generate.py OUT_DIR --set first|second|third."""

import argparse
import json
from pathlib import Path

from receipts import first
from receipts.files import write
from receipts.fonts import require_fonts
from receipts.second import plan as second
from receipts.third import plan as third

SETS = {"first": first.drafts, "second": second.drafts, "third": third.drafts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out_dir", type=Path)
    parser.add_argument("--set", choices=SETS, default="first")
    arguments = parser.parse_args()
    out: Path = arguments.out_dir
    require_fonts()
    out.mkdir(parents=True, exist_ok=True)
    lines = []
    for number, draft in enumerate(SETS[arguments.set](), 1):
        draft.check()
        receipt = draft.receipt
        path = write(draft.sheet, draft.output, out / f"{number:02}", draft.rng)
        truth = {
            "file": path.name,
            "currency": receipt.method.currency,
            "language": receipt.method.language,
            "method": receipt.method.name,
            "form": draft.output.form,
            "amount": receipt.plain_amount,
            "time": receipt.iso_time,
            "references": [value for _, value in receipt.references],
            "status": receipt.status,
        }
        lines.append(json.dumps(truth, ensure_ascii=False) + "\n")
    (out / "truth.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
