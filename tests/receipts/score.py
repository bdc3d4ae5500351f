"""Score `tregua receipt` on a generated set: score.py TREGUA FOLDER. Fails below the target."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Any

Receipt = dict[str, Any]

TARGET = 0.9
HELD_TO_TARGET = ("amount", "reference", "status")


def read(tregua: str, folder: Path, truth: Receipt) -> Receipt:
    file = str(folder / truth["file"])
    command = [tregua, "receipt", file, "--currency", truth["currency"], "--json"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    reading: Receipt = json.loads(ended.stdout) if ended.stdout else {"result": "not_checked"}
    if reading["result"] == "not_checked":
        sys.exit(ended.stderr)
    return reading


def plain(reference: str) -> str:
    return re.sub(r"\W", "", reference)


def verdicts(truth: Receipt, reading: Receipt) -> dict[str, bool]:
    """The tracing reference must be there, exact but for separators. Silence counts as a miss."""
    found = [plain(reference) for reference in reading["references"]]
    tracing = [plain(reference) for reference in truth["references"][:1]]
    return {
        "amount": Decimal(reading["amount"] or 0) == Decimal(truth["amount"]),
        "reference": tracing[0] in found if tracing else not found,
        "status": reading["status"] == truth["status"],
        "time": (reading["time"] or "").startswith((truth["time"] or "")[:16]),
    }


def main() -> None:
    tregua, folder = sys.argv[1], Path(sys.argv[2])
    lines = (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines()
    truths = [json.loads(line) for line in lines]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        readings = list(pool.map(lambda truth: read(tregua, folder, truth), truths))

    right: Counter[str] = Counter()
    wrong_amounts = false_completed = 0
    for truth, reading in zip(truths, readings, strict=True):
        verdict = verdicts(truth, reading)
        right.update(verdict)
        wrong_amounts += reading["amount"] is not None and not verdict["amount"]
        false_completed += reading["status"] == "completed" and not verdict["status"]
        for part in (part for part, is_right in verdict.items() if not is_right):
            key = "references" if part == "reference" else part
            print(f"  {truth['file']}: {part} {reading[key]}, not {truth[key]}")

    scores = ", ".join(f"{part} {count:d}" for part, count in right.items())
    print(f"{folder.name}, of {len(truths)}: {scores}")
    print(f"wrong amounts {wrong_amounts}, false completed {false_completed}")
    is_short = any(right[part] < TARGET * len(truths) for part in HELD_TO_TARGET)
    if is_short or wrong_amounts or false_completed:
        sys.exit("below the target")


if __name__ == "__main__":
    main()
