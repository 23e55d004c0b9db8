"""A signer's chain, held to an issuer as of a timestamp or of the present."""

import base64
import hashlib
import shutil
from pathlib import Path

import pytest
from command.authority import Authority, openssl
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding
from hospital import WRONG_CLOCK, YEAR, ahead, appending, check, drive, refusal, seal, sink, succeed
from pki import Party, day
from reference.evidence import FULL_TIMESTAMP_PREFIX, add_signature
from reference.manifest import ABSENT, SIGNATURE_PREFIX
from reference.signatures import Signer
from support import manifest_of, read_manifest, save, sealed, treekeccak

ROOM = "CN=Room 4,OU=Video,O=Smith\\, Jones"
ISSUER, CA, DAY = "--issuer=root.crt", "--ca=authority/root.pem", 24 * 3600


@pytest.fixture
def root():
    party = Party.root()
    party.save("root")
    return party


@pytest.fixture
def video_ca(root):
    return root.issue("CN=Video CA", is_ca=True)


@pytest.fixture
def room(video_ca):
    """It has sealed consult.bin."""
    party = video_ca.issue(ROOM)
    seal(*party.save("room"))
    return party


@pytest.fixture
def authority():
    Path("authority").mkdir()
    return Authority("authority", dates=("-days", "3650"))


def stamp(authority, *options, path="consult.bin", days=0):
    Path("request").unlink(missing_ok=True)
    succeed("stamp", path, "--request=request", *options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_PRELOAD", str(WRONG_CLOCK))
        patch.setenv("CLOCK_AHEAD", str(days * DAY))
        Path("reply").write_bytes(authority.answer(Path("request").read_bytes()))
    succeed("stamp", path, "--reply=reply")


def judged(verdict, *options, path="consult.bin", years=0):
    (facts,) = check(path, verdict, ISSUER, *options, env=ahead(years * YEAR))["certificates"]
    assert (facts["doubt"] is None) == (verdict == "intact"), facts
    return facts


def left_open(*options, years=0):
    report = check("consult.bin", "intact", ISSUER, *options, env=ahead(years * YEAR))
    return " ".join(report["left_open"])


def test_the_report_names_the_certificate(room):
    own, facts = room.certificate, judged("intact")
    wanted = {
        "subject": ROOM,
        "issuer": "CN=Video CA",
        "valid_from": f"{own.not_valid_before.isoformat()}Z",
        "valid_until": f"{own.not_valid_after.isoformat()}Z",
        "fingerprint": own.fingerprint(hashes.SHA256()).hex(),
    }
    assert {name: facts[name] for name in wanted} == wanted
    assert (int(facts["serial"], 16), facts["judged_by"]) == (own.serial_number, "now")

    printed = succeed("verify", "consult.bin", ISSUER, "--sha256", "--html=page.html")
    digest = hashlib.sha256(Path("consult.bin").read_bytes()).hexdigest()
    for fact in (*wanted.values(), facts["serial"], digest, "no trusted timestamp covers"):
        assert fact in printed and fact in Path("page.html").read_text()
    assert check("consult.bin", "intact", "--sha256")["sha256"] == digest
    assert check("consult.bin", "intact")["sha256"] is None


def test_a_certificate_vouches_for_nothing_unless_it_is_held_to_an_issuer(room):
    report = check("consult.bin", "intact")
    assert (report["signed"], report["trusted"]) == (None, [])
    assert "the manifest's own word" in succeed("verify", "consult.bin")


def test_trust_takes_a_certificate_for_its_own_key_alone(room):
    check("consult.bin", "modified", "--trust=root.crt")
    check("consult.bin", "intact", "--trust=room.crt", env=ahead(2 * YEAR))


def test_the_element_takes_a_chain_in_any_order_and_form(room):
    first, second = Path("room.crt").read_text().split("-----\n-----")
    Path("turned.crt").write_text(f"-----{second}{first}-----\n".replace("\n", "\r\n"))
    openssl("crl2pkcs7", "-nocrl", "-certfile", "room.crt", "-outform", "DER", "-out", "room.p7b")
    for chain in ("turned.crt", "room.p7b"):
        assert drive(sink(f"key=room.pem certificate={chain}"), "push(); end()")["warning"] == []
        assert judged("intact")["subject"] == ROOM


@pytest.mark.parametrize(
    ("signer", "verdict"),
    [
        (ROOM, "intact"),
        ("room 4", "intact"),
        ("ou = Video, cn = Room 4", "intact"),
        ("/O=Smith, Jones/CN=Room 4", "intact"),
        ("Room", "modified"),
        ("Room 44", "modified"),
        ("Video", "modified"),
        ("Video CA", "modified"),
        ("CN=Room 4,OU=Surgery", "modified"),
        ("/", "modified"),
        ("", "modified"),
    ],
)
def test_signer(room, signer, verdict):
    judged(verdict, "--signer", signer)


def test_options_that_would_have_no_effect_are_refused(room, video_ca):
    assert "needs --issuer" in refusal("verify", "consult.bin", "--signer=Room 4")
    assert "needs --issuer" in refusal("verify", "consult.bin", video_ca.revoke("list"))
    assert "no revocation list" in refusal("verify", "consult.bin", ISSUER, "--crl=root.crt")
    assert "no certificate" in refusal("verify", "consult.bin", "--issuer=room.pem")
    assert "needs --key" in refusal("seal", "--force", "consult.bin", "--certificate=room.crt")
    mismatch = ["--key=root.pem", "--certificate=room.crt"]
    assert "is for the key" in refusal("seal", "--force", "consult.bin", *mismatch)


def test_chains_that_do_not_lead_to_the_issuer(root, room):
    namesake = Party.root().issue("CN=Video CA", is_ca=True)
    weak = root.issue("CN=Weak CA", is_ca=True, key=rsa.generate_private_key(65537, 1024))
    barred = root.issue("CN=Barred CA", is_ca=True, usage=["crl_sign"])
    for issuer in (namesake, room, weak, barred, None):
        seal("--force", *Party.issue(issuer, ROOM).save("forger"))
        judged("modified")
    assert "UNTRUSTED" in treekeccak("verify", "consult.bin", ISSUER).stdout


def test_a_genuine_chain_does_not_serve_another_key(room):
    (header,) = read_manifest(manifest_of("consult.bin"), "header")
    builder = sealed(certificates=header["certificates"])
    add_signature(builder, Signer("ecdsa-p256-sha256", "forger"))
    report = check(save(builder), "modified", ISSUER)
    assert (report["certificates"], report["trusted"]) == ([], [])


def test_an_intermediate_may_be_the_issuer(room, video_ca):
    video_ca.save("root")
    judged("intact")


@pytest.mark.parametrize(
    ("traits", "cause"),
    [
        ({"usage": ["content_commitment"]}, None),
        ({"purpose": "1.3.6.1.5.5.7.3.36"}, None),
        ({"usage": ["key_agreement"]}, "key usage"),
        ({"purpose": "1.3.6.1.5.5.7.3.1"}, "extended key usage"),
        ({"days": (-9, -2)}, "expired on"),
        ({"days": (2, 9)}, "not valid before"),
    ],
    ids=str,
)
def test_an_unfit_certificate_stops_seal_and_not_a_recording(root, traits, cause):
    options = root.issue(ROOM, **traits).save("room")
    warnings = drive(sink("key=room.pem certificate=room.crt"), "push(); end()")["warning"]
    facts = judged("modified" if cause else "intact")
    assert len(warnings) == bool(cause)
    if cause:
        error = refusal("seal", "--force", "consult.bin", *options)
        assert all(cause in text for text in (facts["doubt"], *warnings, error))


def test_a_recording_that_was_stamped_in_time_stays_good(room, authority):
    assert "expired" in judged("modified", years=2)["doubt"]
    stamp(authority)
    facts = judged("intact", CA, years=2)
    assert facts["judged_by"] == "timestamp" and facts["judged_at"] < day(1).isoformat()
    assert "the time of the timestamp" in succeed("verify", "consult.bin", ISSUER, CA)
    assert judged("modified", years=2)["judged_by"] == "now"


def test_a_timestamp_from_after_the_expiry_does_not_help(room, authority):
    stamp(authority, days=400)
    assert judged("modified", CA, years=2)["judged_by"] == "timestamp"


def ask_for(authority, message):
    digest = hashlib.sha256(message).hexdigest()
    openssl("ts", "-query", "-sha256", "-digest", digest, "-cert", "-out", "query")
    Path("reply").write_bytes(authority.answer(Path("query").read_bytes()))
    succeed("stamp", "consult.bin", "--reply=reply")
    return read_manifest(manifest_of("consult.bin"))[-1]["type"]


def test_only_a_timestamp_over_the_signature_dates_it(room, authority):
    seal_line = read_manifest(manifest_of("consult.bin"), "seal")[0]
    assert ask_for(authority, bytes.fromhex(seal_line["receipt"])) == "timestamp"
    assert judged("modified", CA, years=2)["judged_by"] == "now"

    last = bytes.fromhex(read_manifest(manifest_of("consult.bin"))[-1]["receipt"])
    assert ask_for(authority, FULL_TIMESTAMP_PREFIX + last) == "full_timestamp"
    judged("intact", CA, years=2)


def test_a_signature_that_is_added_after_a_timestamp_is_not_dated_by_it(room, authority):
    """Whoever gets an expired key might have stamped an unsigned manifest in time."""
    signature, manifest = read_manifest(manifest_of("consult.bin"))[-1], manifest_of("consult.bin")
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:-1]))
    stamp(authority)
    with appending() as builder:
        statement = SIGNATURE_PREFIX + bytes.fromhex(builder.receipt)
        value = base64.b64encode(room.key.sign(statement, ec.ECDSA(hashes.SHA256())))
        builder.add(signature, value=value.decode(), receipt=ABSENT)
    judged("intact", CA)
    assert judged("modified", CA, years=2)["judged_by"] == "now"


def test_a_timestamp_of_another_recording_is_a_fault(room, authority):
    other = seal("--key=room.pem", "--certificate=room.crt", name="other.bin")
    stamp(authority, path=other)
    with appending() as builder:
        builder.add(read_manifest(manifest_of(other))[-1], receipt=ABSENT)
    assert "is not a timestamp" in check("consult.bin", "modified")["faults"][0]


def test_a_later_timestamp_renews_one_whose_authority_is_revoked(room, authority):
    Path("second").mkdir()
    second = Authority("second", dates=("-days", "3650"))
    Path("both.pem").write_text(authority.ca.read_text() + second.ca.read_text())
    stamp(authority)
    shutil.copy(manifest_of("consult.bin"), "once.tkm")
    stamp(second, "--renew", days=500)

    first_root = Party.load("authority/root.key", "authority/root.pem")
    stamper = Party.load("authority/stamping.key", "authority/stamping.pem")
    lists = [room.issuer.revoke("own", days=(1, 8)), "--ca=both.pem"]
    late = first_root.revoke("late", stamper, on=600, days=(601, 2000))
    early = first_root.revoke("early", stamper, on=450, days=(601, 2000))
    assert judged("intact", *lists, late, years=2)["judged_at"] < day(1).isoformat()
    judged("modified", *lists, late, "--manifest=once.tkm", years=2)
    judged("modified", *lists, early, years=2)


def test_revocation(root, video_ca, room):
    clean = video_ca.revoke("clean", video_ca.issue("CN=Room 5"), encoding=Encoding.DER)
    revoked, above = video_ca.revoke("revoked", room, on=-0.5), root.revoke("above")
    assert "signer's certificate has been revoked" in left_open()
    assert "an issuer in the signer's chain" in left_open(clean)
    assert "revoked" not in left_open(clean, above)

    for lists in ([revoked], [clean, revoked], [revoked, clean]):
        assert f"{ROOM} is revoked" in judged("modified", *lists)["doubt"]
    fallen = root.revoke("fallen", video_ca, on=-0.5)
    assert "CN=Video CA is revoked" in judged("modified", clean, fallen)["doubt"]

    video_ca.save("video")
    assert (
        "CN=Video CA is revoked" in judged("modified", "--issuer=video.crt", clean, fallen)["doubt"]
    )

    forged = Party.root().issue("CN=Video CA", is_ca=True).revoke("forged")
    for useless in (above, forged, video_ca.revoke("stale", days=(-0.9, -0.1))):
        assert "no given revocation list" in judged("modified", useless)["doubt"]


def test_revocation_counts_as_of_the_timestamp(video_ca, room, authority):
    stamp(authority, days=10)
    later = {"party": room, "days": (100, 107)}
    judged("intact", CA, video_ca.revoke("list", on=20, **later), years=2)
    judged("modified", CA, video_ca.revoke("list", on=5, **later), years=2)
    judged("modified", CA, video_ca.revoke("list", on=20, stolen=5, **later), years=2)
    assert "may have dropped it" in left_open(CA, video_ca.revoke("list", days=(700, 740)), years=2)


@pytest.mark.parametrize("role", ["--redactor", "--retirer"])
def test_the_issuer_does_not_make_a_recorder_of_an_office(room, role):
    assert "redactor or a retirer" in judged("modified", role, "room.crt")["doubt"]


def test_a_subject_stays_text(root):
    seal(*root.issue("CN=\\<b\\>\\1B[2J\\0A  trust").save("room"))
    printed = succeed("verify", "consult.bin", ISSUER, "--html=page.html")
    assert "\x1b" not in printed and printed.count("\n  trust") == 1
    assert "<b>\\" not in Path("page.html").read_text()


@pytest.mark.parametrize("listed", [["!"], [base64.b64encode(b"0\x82").decode()]], ids=str)
def test_a_chain_that_cannot_be_read_vouches_for_nothing(root, listed):
    builder = sealed(certificates=listed)
    builder.sign()
    check(save(builder), "modified", ISSUER)
