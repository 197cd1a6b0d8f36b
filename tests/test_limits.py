import re
from pathlib import Path

from descant import limits

ROOT = Path(__file__).parents[1]
LIMITS = {name: value for name, value in vars(limits).items() if name.isupper() and name != "MIB"}
UNITS = {
    "": 1,
    "seconds": 1,
    "minutes": 60,
    "hours": 3600,
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
}


def value(cell):
    number, _, unit = cell.partition(" ")
    return 2**40 if number == "2⁴⁰" else int(number.replace(",", "")) * UNITS[unit]


def test_the_page_and_the_module_agree():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| ([^|]+) \| `(\w+)` \|$", page, re.MULTILINE)

    assert sorted((name, value(cell)) for cell, name in rows) == sorted(LIMITS.items())


def test_every_limit_is_used():
    paths = Path(limits.__file__).parent.rglob("*.py")
    source = "".join(path.read_text(encoding="utf-8") for path in paths)

    assert LIMITS.keys() <= set(re.findall(r"\blimits\.(\w+)", source))
