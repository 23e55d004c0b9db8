#!/usr/bin/env python3
"""build.py TREE.wasm VERSION    prints the page, with all that it needs inside"""

import base64
import hashlib
import json
import re
import sys
from pathlib import Path
from string import Template

HERE = Path(__file__).parent
IMPORT = re.compile(r'(?ms)^import \{.*?\} from "\./([\w.]+)";\n')


def bundle(name: str, made: dict[str, str], seen: set[str]) -> str:
    """A module after those that it imports. They share one scope, so their names must differ."""
    if name in seen:
        return ""
    seen.add(name)
    text = made.get(name) or (HERE / name).read_text()
    before = "".join(bundle(each, made, seen) for each in IMPORT.findall(text))
    return before + re.sub(r"(?m)^export ", "", IMPORT.sub("", text))


def allow(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def main() -> None:
    wasm = base64.b64encode(Path(sys.argv[1]).read_bytes()).decode()
    worker = json.dumps(bundle("worker.js", {}, set()))
    built = f'const WASM = "{wasm}";\nconst WORKER = {worker};\n'
    script, style = bundle("main.js", {"built.js": built}, set()), (HERE / "page.css").read_text()
    policy = (
        f"default-src 'none'; script-src {allow(script)} 'wasm-unsafe-eval'; "
        f"style-src {allow(style)}; worker-src blob:; media-src blob:; "
        "form-action 'none'; base-uri 'none'"
    )
    page = Template((HERE / "page.html").read_text())
    print(page.substitute(policy=policy, style=style, script=script, version=sys.argv[2]), end="")


if __name__ == "__main__":
    main()
