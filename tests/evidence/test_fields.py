"""Signed fields, their values beside the manifest, and the link to the recording before."""

import json
import shutil
import unicodedata
from pathlib import Path

import pytest
from command.manifests import SAVES
from hospital import check, drive, fields_in, refusal, seal, sink, succeed, values_of
from launching import error_of, launch
from reference.evidence import Value
from support import json_lines, manifest_of, read_manifest, snapshot, treekeccak, verify

FIELDS = {"consult": "4711", "patient": "Zoë Ø=1"}
TYPED = [f"--field={name}={value}" for name, value in FIELDS.items()]
TRUSTED = "--trust=clinic.pub"
HOSTILE = '</td><script>x</script>\x1b[2J\n  trust        forged\u202e"\\'
SOUND = "audiotestsrc num-buffers=3 ! audio/x-raw,format=S16LE"


@pytest.fixture
def consult(keys):
    return seal(*TYPED, "--key=clinic.pem")


def states(report):
    return [(each["field"], each["state"]) for each in report["required"]]


def test_the_chain_holds_commitments_with_fresh_salts(consult):
    again = seal(*TYPED, name="again.bin")
    lines = [json_lines(values_of(path).read_text()) for path in (consult, again)]
    values = [Value.from_line(line) for line in lines[0]]
    (header,) = read_manifest(manifest_of(consult), "header")

    assert {value.name: value.text for value in values} == FIELDS
    assert header["fields"] == {value.name: value.commitment for value in values}
    assert len({line["salt"] for line in lines[0] + lines[1]}) == 4
    assert all(len(value.salt) == 16 for value in values)
    assert "Zo\\u00" not in manifest_of(consult).read_text()


@pytest.mark.parametrize(
    ("required", "state", "verdict"),
    [
        ("consult=4711", "met", "intact"),
        ("CONSULT=4711", "met", "intact"),
        (unicodedata.normalize("NFD", "patient=Zoë Ø=1"), "met", "intact"),
        ("consult=471", "different", "modified"),
        ("consult=4711 ", "different", "modified"),
        ("patient=zoë ø=1", "different", "modified"),
        ("patient=4711", "different", "modified"),
        ("clinician=4711", "absent", "modified"),
    ],
)
def test_require(consult, required, state, verdict):
    report = check(consult, verdict, TRUSTED, "--require", required)
    assert states(report) == [(required.partition("=")[0], state)]
    assert (report["content"], fields_in(report)) == ("intact", FIELDS)


def test_each_requirement_counts(consult):
    check(consult, "modified", TRUSTED, "--require=consult=4711", "--require=patient=Other")
    check(consult, "modified", TRUSTED, "--require=patient=Other", "--require=consult=4711")


def test_a_field_counts_only_under_a_key_or_a_receipt(consult):
    known, required = verify(consult), "--require=consult=4711"
    check(consult, "intact", required, "--expect", known["receipt"])
    for evidence in ([], ["--expect", known["top"]]):
        report = check(consult, "incomplete", required, *evidence)
        assert states(report) == [("consult", "not-vouched")]
        assert not any(field["vouched"] for field in report["fields"])
    check(consult, "modified", required, "--trust=office.pub")


def test_a_copy_without_values_keeps_its_seal_and_shows_the_names(consult):
    values_of(consult).rename("elsewhere")
    assert fields_in(check(consult, "intact", TRUSTED)) == dict.fromkeys(FIELDS)
    assert "patient is withheld" in succeed("verify", consult, TRUSTED)

    required = [TRUSTED, "--require=consult=4711"]
    assert states(check(consult, "incomplete", *required)) == [("consult", "withheld")]
    check(consult, "intact", *required, "--values=elsewhere")
    assert "absent" in refusal("verify", consult, "--values=absent")


def test_disclose_gives_a_copy_only_what_is_named(consult):
    for suffix in ("", ".tkm"):
        shutil.copy(f"{consult}{suffix}", f"copy.bin{suffix}")
    values_of(consult).chmod(0o600)
    assert "not there" in refusal("disclose", consult, "copy.bin", "--field=clinician")
    other = seal(name="other.bin")
    assert "another recording" in refusal("disclose", consult, other, "--field=consult")

    succeed("disclose", consult, "copy.bin", "--field=Consult")
    assert fields_in(check("copy.bin", "intact", TRUSTED)) == {"consult": "4711", "patient": None}
    assert values_of("copy.bin").stat().st_mode & 0o077 == 0
    before = snapshot()
    assert "exists" in refusal("disclose", consult, consult, "--field=consult")
    assert snapshot() == before


@pytest.mark.parametrize("save", SAVES)
def test_values_that_were_saved_again(consult, save):
    values_of(consult).write_bytes(SAVES[save](values_of(consult).read_text()))
    report = check(consult, "intact", TRUSTED)
    assert (fields_in(report), report["notes"]) == (FIELDS, [])


def test_a_torn_line_of_values_withholds_that_one(consult):
    values_of(consult).write_bytes(values_of(consult).read_bytes()[:-20])
    report = check(consult, "intact", TRUSTED)
    assert fields_in(report) == {"consult": "4711", "patient": None}
    assert "cannot be read" in report["notes"][0]


def test_a_folder_does_not_take_values_for_a_recording(consult):
    Path("archive").mkdir()
    for path in (consult, manifest_of(consult), values_of(consult)):
        path.rename("archive" / path)
    done = treekeccak("verify", "archive", "--json")
    assert (done.returncode, len(json_lines(done.stdout)), done.stderr) == (0, 1, "")


def test_sealing_anew_leaves_no_old_values(consult):
    seal("--force", "--field=consult=4712")
    assert fields_in(verify(consult)) == {"consult": "4712"}
    seal("--force")
    assert not values_of(consult).exists()


def test_a_refused_seal_keeps_the_old_values(consult):
    before = snapshot()
    refusal("seal", consult, "--field=consult=4712")
    assert snapshot() == before


def test_each_of_many_files_gets_its_own_values():
    paths = [Path(f"{number}.png") for number in range(20)]
    for path in paths:
        path.write_text(path.name)
    succeed("seal", *TYPED, *paths)
    reports = json_lines(succeed("verify", "--json", "."))
    assert [fields_in(report) for report in reports] == [FIELDS] * len(paths)


def test_the_largest_fields():
    fields = {f"{number:064}": "é" * 512 for number in range(64)}
    path = seal(*(f"--field={name}={value}" for name, value in fields.items()))
    assert fields_in(check(path, "intact")) == fields


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (["Secret"], "NAME=VALUE"),
        (["=Secret"], "ASCII letters"),
        (["a b=Secret"], "ASCII letters"),
        (["n" * 65 + "=Secret"], "1 to 64"),
        (["a="], "is empty"),
        (["a=" + "Secret" * 171], "1024 bytes"),
        (["a=Secret\udcff"], "not UTF-8"),
        (["a=Secret", "A=Secret"], "given twice"),
        ([f"n{number}=Secret" for number in range(65)], "more than 64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_fields_are_refused_without_their_values(fields, cause):
    Path("file").write_text("content")
    for command, option in (("seal", "--field"), ("verify", "--require")):
        error = refusal(command, "file", *(f"{option}={field}" for field in fields))
        assert cause in error and "Secret" not in error
    assert list(snapshot()) == ["file"]


def test_text_stays_text(keys):
    path = seal(f"--field=note={HOSTILE}", "--key=clinic.pem")
    printed = succeed("verify", path, TRUSTED, "--html=page.html")
    page = Path("page.html").read_text()

    assert fields_in(verify(path)) == {"note": HOSTILE}
    assert not {"\x1b", "\u202e"} & {*printed, *page}
    assert "\n  trust        forged" not in printed
    assert "<script" not in page and "&lt;script&gt;x" in page


@pytest.mark.parametrize(
    "recorder",
    [
        "wavenc ! treekeccaksink location=consult.wav {}",
        "treekeccak manifest=consult.wav.tkm {} ! wavenc ! filesink location=consult.wav",
    ],
    ids=["sink", "filter"],
)
def test_elements_take_fields_and_a_link(consult, recorder):
    properties = f"key=clinic.pem fields=f,consult=(string)0042,patient=P-9 follows={consult}"
    printed = launch(f"{SOUND} ! {recorder.format(properties)}", "-m", "-t")
    report = check("consult.wav", "intact", TRUSTED, "--require=consult=0042", "--follows", consult)
    assert fields_in(report) == {"consult": "0042", "patient": "P-9"}
    assert "P-9" not in printed


def test_a_number_is_refused_since_it_has_lost_its_zeros():
    assert "(string)" in error_of(f"{SOUND} ! wavenc ! treekeccaksink location=a fields=f,id=0042")


def test_fields_need_a_place_for_their_values():
    assert "no manifest" in error_of(f"{SOUND} ! treekeccaksink fields=f,patient=P-9")


def test_values_are_not_streamed():
    launch(
        f"treekeccak name=t manifest=call.tkm fields=f,patient=Pseudonym {SOUND} ! t.sink_0 "
        "t.src_0 ! fakesink t.records ! filesink async=false location=records"
    )
    (value,) = json_lines(Path("call.tkm.values").read_text())
    sent = Path("records").read_text()
    assert Value.from_line(value).commitment in sent
    assert "Pseudonym" not in sent and value["salt"] not in sent


def test_a_recorder_leaves_no_values_of_the_recording_that_it_replaces():
    drive(sink("fields=f,patient=P-9"), "push(); end()")
    drive(sink(), "push(); end()")
    assert not values_of("consult.bin").exists()


def test_link(consult):
    earlier, other = verify(consult), seal(name="other.bin")
    later = seal("--key=clinic.pem", "--follows", consult, name="later.bin")
    link = {name: earlier[name] for name in ("receipt", "recording")}

    for given in (consult, manifest_of(consult), earlier["receipt"].upper()):
        report = check(later, "intact", TRUSTED, "--follows", given)
        assert (report["follows"], states(report)) == (link, [(None, "met")])
    assert states(check(later, "modified", TRUSTED, "--follows", other)) == [(None, "different")]
    assert states(check(consult, "modified", TRUSTED, "--follows", other)) == [(None, "absent")]
    check(later, "incomplete", "--follows", consult)
    assert "absent.bin" in refusal("seal", other, "--force", "--follows=absent.bin")


def test_a_link_to_a_call_that_dropped_shows_a_later_cut(consult):
    lines = manifest_of(consult).read_text().splitlines(keepends=True)
    manifest_of(consult).write_text("".join(lines[:6]))
    later = seal("--key=clinic.pem", "--follows", consult, name="later.bin")
    assert json.loads(lines[5])["prev"] == verify(later)["follows"]["receipt"]

    for count, verdict in ((6, "intact"), (len(lines), "intact"), (4, "modified")):
        manifest_of(consult).write_text("".join(lines[:count]))
        check(later, verdict, TRUSTED, "--follows", consult)
