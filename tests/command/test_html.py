"""`verify --html`, as headless Chromium lays it out."""

import html
import json
import re
from pathlib import Path

import pytest
from browser import chromium_line
from reference.manifest import Builder
from support import (
    EXIT_STATUS,
    command_on_path,
    flip,
    noise,
    run,
    run_ffmpeg,
    save,
    save_set,
    sealed,
    snapshot,
    treekeccak,
    unsealed,
)

PAGE = Path("report.html")
HOSTILE = "<img src=x onerror=alert(1)>'\"&amp;<script>.mkv"

# The page allows no script, so another one measures it from outside.
PROBE = """<iframe src="report.html" width="1000" height="800"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const place = (rect) => {
    const box = rect.getBoundingClientRect(), bar = rect.parentNode.getBoundingClientRect();
    const ends = [box.left, box.right].map((x) => (x - bar.left) / bar.width);
    return [rect.getAttribute("class"), ...ends];
  };
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.innerText,
    headings: all("h2").map((each) => each.textContent),
    verdicts: all(".verdict strong").map((each) => each.textContent),
    bars: all(".timeline").map((bar) => [...bar.querySelectorAll("rect")].map(place)),
    pictures: all("img").map((each) => each.naturalWidth),
    foreign: all("script, link, iframe, object, a, [src]:not([src^='data:'])").length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    command: page.querySelector("pre").textContent,
  });
};
</script>"""


def chromium(*arguments):
    return run(chromium_line(*arguments)).stdout


def render(verdict, *arguments):
    done = treekeccak("verify", "--html", PAGE, *arguments)
    assert done.returncode == EXIT_STATUS[verdict], done
    Path("probe.html").write_text(PROBE)
    dom = chromium(
        "--allow-file-access-from-files", "--dump-dom", Path("probe.html").resolve().as_uri()
    )
    page = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    assert (page["verdicts"][0], page["foreign"], page["overflows"]) == (verdict, 0, False)
    return page


def spans(bar, kind):
    return [(left, right) for name, left, right in bar if name == kind]


def near(left, right):
    return (pytest.approx(left, abs=0.02), pytest.approx(right, abs=0.02))


def test_damage_and_what_is_not_covered_lie_where_they_belong():
    path = save(unsealed(10))
    flip(path, 2500, 7500)
    path.write_bytes(path.read_bytes() + b"tail")
    page = render("modified", path)
    (bar,) = page["bars"]
    assert spans(bar, "intact") == [near(0, 1)]
    assert spans(bar, "damaged") == [near(0.2, 0.3), near(0.7, 0.8)]
    assert spans(bar, "uncovered") == [near(1, 1)]
    assert "It has been changed or damaged" in page["text"]
    assert "0:14.0 to 0:16.0 (segment 7)" in page["text"]
    assert page["pictures"] == []


def test_signer_what_is_proved_and_the_command():
    Path("clip").write_bytes(noise(1000))
    treekeccak("keygen", "clinic")
    treekeccak("seal", "--key", "clinic.pem", "clip")
    assert "nothing was given to show" in render("intact", "clip")["text"]

    page = render("intact", "--trust", "clinic.pub", "clip")
    for words in (
        "as it was when it was sealed",
        "clinic.pub, the trusted key",
        "has signed the whole",
        "can sign another",
    ):
        assert words in page["text"]
    assert "as it was recorded" not in page["text"]
    assert page["command"] == "treekeccak verify --trust clinic.pub clip"

    builder = sealed()
    page = render("intact", "--expect", builder.receipt, save(builder))
    assert "exactly as it was recorded" in page["text"]

    chromium("--print-to-pdf=report.pdf", PAGE.resolve().as_uri())
    assert len(re.findall(rb"/Type /Page\b", Path("report.pdf").read_bytes())) == 1


def test_names_stay_text_and_the_command_repeats_the_check():
    builder = sealed()
    builder.add({"type": "</td><script>alert(1)</script>"})
    names = [HOSTILE, "line\nbreak \udce9" + "long" * 40]
    page = render("intact", *(save(builder, name) for name in names))
    assert page["headings"][0] == HOSTILE
    assert "</td><script>" in page["text"]

    done = run(["bash", "-c", page["command"]], env=command_on_path())
    assert (done.returncode, done.stdout.count("INTACT")) == (0, 2)


def test_set_and_a_recording_that_cannot_be_checked():
    save_set("visit/c0.mp4.tks", [f"c{index}.mp4" for index in range(4)])
    Path("visit/c3.mp4").unlink()
    flip(Path("visit/c1.mp4"), 0)

    page = render("modified", "visit", "absent.mp4")
    assert page["headings"][:3] == ["visit/c0.mp4.tks", "visit/c1.mp4", "absent.mp4"]
    assert spans(page["bars"][0], "damaged") == [near(0.25, 0.5), near(0.75, 1)]
    assert "part 3 (visit/c3.mp4) is missing" in page["text"]
    assert "1 modified, 1 unreadable" in page["text"]


def test_thumbnails_are_opt_in():
    run_ffmpeg("-f lavfi -i testsrc=duration=2:size=320x240 -g 5 -f mpegts clip")
    content, builder = Path("clip").read_bytes(), Builder()
    builder.segment(content, start_us=5_000_000, end_us=7_000_000)
    path = save(builder)
    flip(path, len(content) - 10)
    assert render("modified", path)["pictures"] == []
    assert render("modified", path, "--thumbnails")["pictures"] == [240]

    # A playlist in the recording's place must not make FFmpeg open what it names.
    path.write_text("ffconcat version 1.0\nfile clip\n".ljust(len(content)))
    page = render("modified", path, "--thumbnails")
    assert (page["pictures"], "no picture could be decoded" in page["text"]) == ([], True)


def test_page_never_replaces_a_recording_and_its_loss_is_an_error():
    path = save(sealed())
    before = snapshot()
    assert treekeccak("verify", "--html", path, path).returncode == 2
    assert treekeccak("verify", "--thumbnails", path).returncode == 2
    done = treekeccak("verify", "--html", "absent/report.html", path)
    assert (done.returncode, snapshot()) == (2, before)
    assert "absent/report.html" in done.stderr
