"""Works the page as a user does, or has it check many recordings in one call."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support import BUILD, manifest_of, wait_until

PAGE = BUILD / "tools" / "web" / "treekeccak-verify.html"

CHECK_ALL = """
const [input, orders, done] = arguments, files = input.files, results = [];
const watch = { signal: new AbortController().signal, progress() {} };
(async () => {
  for (const { recording, manifest, values, keys, hash, takesExcerpt } of orders) {
    const order = { recording: files[recording], manifest: files[manifest ?? -1], hash,
                    values: files[values ?? -1], keys: keys.map(at => files[at]), takesExcerpt };
    results.push(await treekeccak.check(order, watch).then(
      ({ verdict, states }) => ({ verdict, states }),
      error => ({ verdict: error.constructor.name === "Refusal" ? "unreadable" : error.stack })));
  }
  done(results);
})();
"""


@dataclass
class Order:
    """The manifest and its values are those beside the recording, if there are any."""

    path: Path
    keys: list = field(default_factory=list)
    expect: str = ""
    takes_excerpt: bool = False

    @property
    def options(self):
        """The same for the command."""
        options = [f"--trust={key}" for key in self.keys] + ["--excerpt"] * self.takes_excerpt
        return (*options, *[f"--expect={self.expect}"] * bool(self.expect))


class Page:
    def __init__(self, driver):
        self.driver = driver
        driver.get(PAGE.as_uri())

    def __getitem__(self, name):
        return self.driver.find_element("id", name)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def type(self, keys):
        pytest.importorskip("selenium.webdriver").ActionChains(self.driver).send_keys(
            keys
        ).perform()

    def offer(self, paths):
        """An input of the test's own, which holds these files."""
        element = self.run(
            "return document.body.appendChild(Object.assign(document.createElement('input'), "
            "{type: 'file', multiple: true}))"
        )
        element.send_keys("\n".join(str(Path(path).resolve()) for path in paths))
        return element

    def check_all(self, orders):
        places = {}

        def place(path):
            return places.setdefault(path, len(places)) if Path(path).exists() else None

        described = [
            {
                "recording": place(order.path),
                "manifest": place(manifest_of(order.path)),
                "values": place(f"{manifest_of(order.path)}.values"),
                "keys": [place(key) for key in order.keys],
                "hash": order.expect,
                "takesExcerpt": order.takes_excerpt,
            }
            for order in orders
        ]
        return self.driver.execute_async_script(CHECK_ALL, self.offer(places), described)

    def drop(self, *paths):
        self.run(
            """const dataTransfer = new DataTransfer(), [input] = arguments;
            for (const file of input.files) dataTransfer.items.add(file);
            input.remove();
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));""",
            self.offer(paths),
        )

    def verdict(self):
        """Its class and its text, once the check has ended."""
        wait_until(self["verdict"].is_displayed)
        return self["verdict"].get_attribute("class"), self["verdict"].text

    def facts(self):
        cells = [cell.text for cell in self["facts"].find_elements("css selector", "*")]
        return dict(zip(cells[::2], cells[1::2], strict=True))
