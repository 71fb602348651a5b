"""The page's sentences."""

import json
import re

from tests.support import ROOT

PAGE = ROOT / "services" / "api" / "zwitscher_api" / "page"
TEXT = r'"(?:[^"\\]|\\.)*"'


def english():
    found = {}
    for file in sorted(set(PAGE.rglob("*.js")) - set(PAGE.glob("vendor/*"))):
        for call in re.findall(rf"\bt\(({TEXT})|\btn\([^,]+, ({TEXT}), ({TEXT})", file.read_text()):
            found |= dict.fromkeys(map(json.loads, filter(None, call)))
    return list(found)


def german():
    pairs = re.findall(rf"({TEXT}): ({TEXT})", (PAGE / "lib" / "german.js").read_text())
    return {json.loads(key): json.loads(value) for key, value in pairs}
