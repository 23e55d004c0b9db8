"""`keygen`, private keys as `seal` and the sink take them, and what `--trust` takes."""

import base64
import hashlib
import json
import os
import shutil
import stat
from pathlib import Path

import pytest
from authority import openssl
from support import (
    VECTORS,
    extend,
    gstreamer_env,
    noise,
    pattern,
    run,
    run_ffmpeg,
    save,
    snapshot,
    treekeccak,
    trusting,
    unsealed,
    verify,
)

ALGORITHMS = ["ed25519", "ecdsa-p256-sha256"]
FILE = Path("clip")
PASSPHRASE = "correct horse é"


def keygen(*arguments, **options):
    done = treekeccak("keygen", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def sign(how, key, passphrase_file=None, env=None):
    """With the command or the sink, which logs all that it can."""
    Path("source").write_bytes(noise(1000))
    if how == "seal":
        FILE.write_bytes(noise(1000))
        option = ["--passphrase-file", passphrase_file] if passphrase_file else []
        return treekeccak("seal", "--force", f"--key={key}", *option, FILE, env=env)
    sink = ["treekeccaksink", f"location={FILE}", f"key={key}"]
    sink += [f"passphrase-file={passphrase_file}"] if passphrase_file else []
    env = gstreamer_env() | {"GST_DEBUG": "treekeccak*:9", "G_MESSAGES_DEBUG": "all"} | (env or {})
    return run(["gst-launch-1.0", "-m", "filesrc", "location=source", "!", *sink], env=env)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_keygen(algorithm):
    printed = keygen("clinic", "--algorithm", algorithm)
    assert [stat.S_IMODE(os.stat(name).st_mode) for name in ("clinic.pem", "clinic.pub")] == [
        0o600
    ] * 2
    assert openssl("pkey", "-in", "clinic.pem", "-pubout") == Path("clinic.pub").read_text()

    der = base64.b64decode("".join(Path("clinic.pub").read_text().splitlines()[1:-1]))
    assert sign("seal", "clinic.pem").returncode == 0
    assert f'"algorithm":"{algorithm}"' in Path("clip.tkm").read_text()
    (trusted,) = verify(FILE, "--trust", "clinic.pub")["trusted"]
    assert trusted["fingerprint"] == hashlib.sha256(der).hexdigest()
    assert trusted["fingerprint"] in printed


@pytest.mark.parametrize("taken", ["clinic.pem", "clinic.pub"])
def test_keygen_replaces_nothing_and_leaves_no_half(taken):
    Path(taken).write_text("old")
    done = treekeccak("keygen", "clinic.pem")
    assert (done.returncode, snapshot()) == (2, {taken: b"old"})
    assert f'"{taken}": It exists' in done.stderr


@pytest.mark.parametrize("how", ["seal", "sink"])
@pytest.mark.parametrize("source", ["option", "file", "variable"])
def test_encrypted_key(how, source):
    Path("secret").write_text(f"{PASSPHRASE}\r\n")
    assert "(encrypted)" in keygen("clinic", "--passphrase-file", "secret")
    openssl("pkey", "-in", "clinic.pem", "-passin", f"pass:{PASSPHRASE}")

    env = {
        "file": {"TREEKECCAK_PASSPHRASE_FILE": "secret"},
        "variable": {"TREEKECCAK_PASSPHRASE": PASSPHRASE},
    }
    done = sign(how, "clinic.pem", "secret" if source == "option" else None, env.get(source))
    assert done.returncode == 0, done.stderr
    assert verify(FILE, "--trust", "clinic.pub")["signed"] == "all"
    for secret in (PASSPHRASE, *Path("clinic.pem").read_text().splitlines()[1:-1]):
        assert secret not in done.stdout + done.stderr + Path("clip.tkm").read_text()


@pytest.mark.parametrize(
    "cipher", [[], ["-aes256", "-passout", "pass:sesame"]], ids=["plain", "encrypted"]
)
def test_traditional_ec_key(cipher):
    openssl("ecparam", "-name", "prime256v1", "-genkey", "-out", "with-parameters.pem")
    openssl("ec", "-in", "with-parameters.pem", *cipher, "-out", "key.pem")
    openssl(
        "ec", "-in", "with-parameters.pem", "-pubout", "-conv_form", "compressed", "-out", "key.pub"
    )
    key = "key.pem" if cipher else "with-parameters.pem"
    assert sign("seal", key, env={"TREEKECCAK_PASSPHRASE": "sesame"}).returncode == 0
    assert verify(FILE, "--trust", "key.pub")["signed"] == "all"


@pytest.mark.parametrize("how", ["seal", "sink"])
def test_bad_keys_fail_before_anything_is_written(how):
    keygen("locked", env={"TREEKECCAK_PASSPHRASE": PASSPHRASE})
    keygen("open")
    openssl(
        "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-521", "-out", "p521.pem"
    )
    Path("wrong").write_text("guess\n")
    text = Path("open.pem").read_text()
    for key, passphrase_file, words in [
        ("locked.pem", None, "It is encrypted"),
        ("locked.pem", "wrong", "passphrase is wrong"),
        ("locked.pem", "hunter2", "passphrase file: No such file"),
        ("open.pub", None, "not a private key"),
        ("p521.pem", None, "is not Ed25519, ECDSA P-256 or P-384, or RSA"),
        ("absent.pem", None, "No such file"),
        (text.replace("\n", " "), None, "not as its text"),
        (text.splitlines()[1], None, "not as its text"),
    ]:
        done = sign(how, key, passphrase_file)
        assert done.returncode != 0 and words in done.stderr, done.stderr
        assert not Path("clip.tkm").exists()
        assert "hunter2" not in done.stderr and text.splitlines()[1] not in done.stderr


UNTYPED = {
    "utf-8-sig": "byte-order mark,",
    "utf-16": "byte-order mark,",
    "utf-16-le": "NUL byte",
    "utf-16-be": "NUL byte",
}


def lock(passphrase):
    """Makes key.pem as other programs do, with few rounds."""
    Path("bytes").write_bytes(passphrase + b"\n")
    openssl("genpkey", "-algorithm", "ED25519", "-aes128", "-pass", "file:bytes", "-out", "key.pem")


@pytest.mark.parametrize(("encoding", "cause"), UNTYPED.items())
def test_a_passphrase_that_nobody_typed(encoding, cause):
    Path("secret").write_text(f"{PASSPHRASE}\n", encoding)
    done = treekeccak("keygen", "clinic", "--passphrase-file", "secret")
    assert (done.returncode, cause in done.stderr, list(snapshot())) == (2, True, ["secret"])

    lock(PASSPHRASE.encode())
    done = sign("seal", "key.pem", "secret")
    assert (done.returncode, cause in done.stderr, "wrong" in done.stderr) == (2, True, False)


def test_a_byte_order_mark_in_the_variable():
    done = treekeccak("keygen", "clinic", env={"TREEKECCAK_PASSPHRASE": "\ufeffsesame"})
    assert (done.returncode, "byte-order mark" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("saved", "used"),
    [
        (b"\xef\xbb\xbfsesame\r\n", b"\xef\xbb\xbfsesame"),
        (b"\xff\xfes\0e\0\n\0", b"\xff\xfes"),
        (b"sesame\rmore\n", b"sesame"),
        (b" caf\xe9 \nmore", b" caf\xe9 "),
        (b"long" * 500, (b"long" * 500)[:1023]),
    ],
    ids=["mark", "nul", "cr", "latin-1", "long"],
)
def test_a_key_opens_with_the_file_that_it_was_made_with(saved, used):
    lock(used)
    Path("secret").write_bytes(saved)
    assert sign("seal", "key.pem", "secret").returncode == 0


def test_a_key_that_takes_the_bytes_after_a_nul_too():
    """The openssl program cannot make one, so this is PEM's old form of encryption, spelt out."""
    passphrase, vector = b"open\0sesame", bytes(16)
    secret = hashlib.md5(passphrase + vector[:8]).hexdigest()
    openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-outform", "DER", "-out", "der")
    body = openssl(
        "enc", "-aes-128-cbc", "-K", secret, "-iv", vector.hex(), "-base64", "-in", "der"
    )
    Path("key.pem").write_text(
        "-----BEGIN EC PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n"
        f"DEK-Info: AES-128-CBC,{vector.hex()}\n\n{body}-----END EC PRIVATE KEY-----\n"
    )
    Path("secret").write_bytes(passphrase + b"\n")
    assert sign("seal", "key.pem", "secret").returncode == 0


@pytest.mark.parametrize("options", [[], ["--frames"]])
def test_a_piped_passphrase_serves_every_file(options):
    lock(b"sesame")
    run_ffmpeg("-f lavfi -i sine=d=0.1 -c:a pcm_s16le one.mkv")
    shutil.copy("one.mkv", "two.mkv")
    signing = ["--key", "key.pem", "--passphrase-file", "/dev/stdin"]
    done = treekeccak("seal", *options, *signing, "one.mkv", "two.mkv", stdin=b"sesame\n")
    assert done.returncode == 0, done.stderr
    assert verify("two.mkv")["signers"] != []


def certify(key, subject, path):
    openssl("req", "-x509", "-key", key, "-subj", subject, "-utf8", "-out", path)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_forms_of_trust(algorithm):
    Path("keys").mkdir()
    keygen("keys/room", "--algorithm", algorithm)
    keygen("other")
    Path("keys/README").write_text("our recorders")
    certify("keys/room.pem", "/O=Clinic/CN=Salle 2 é", "room.crt")
    openssl("x509", "-in", "room.crt", "-outform", "DER", "-out", "room.cer")
    openssl("pkey", "-pubin", "-in", "keys/room.pub", "-outform", "DER", "-out", "room.der")
    public = Path("keys/room.pub").read_text()
    Path("both.pem").write_text(Path("other.pub").read_text() + public)
    Path("windows.pub").write_text(public, "utf-8-sig", newline="\r\n")
    Path("powershell.pub").write_text(public, "utf-16", newline="\r\n")
    sign("seal", "keys/room.pem")

    for paths, name in [
        (["room.crt"], "CN=Salle 2 é,O=Clinic"),
        (["room.cer"], "CN=Salle 2 é,O=Clinic"),
        (["room.der"], "room.der"),
        (["both.pem"], "both.pem"),
        (["windows.pub"], "windows.pub"),
        (["powershell.pub"], "powershell.pub"),
        (["keys"], "keys/room.pub"),
        (["other.pub", "keys/room.pub"], "keys/room.pub"),
    ]:
        report = verify(FILE, *(f"--trust={path}" for path in paths))
        assert (report["verdict"], report["trusted"][0]["name"]) == ("intact", name)

    report = verify(FILE, "--trust", "other.pub")
    assert (report["verdict"], report["content"], report["trusted"]) == ("modified", "intact", [])
    assert "not a trusted one" in treekeccak("verify", FILE, "--trust", "other.pub").stdout


def test_what_cannot_be_trusted_is_an_error_and_no_verdict():
    keygen("clinic")
    sign("seal", "clinic.pem")
    Path("empty").mkdir()
    public = Path("clinic.pub").read_text()
    Path("bundle.pem").write_text(public + public.replace("MC", "!!") + public)
    openssl("genpkey", "-algorithm", "ED448", "-out", "ed448.pem")
    certify("ed448.pem", "/CN=other", "ed448.crt")
    for path, words in [
        ("clinic.pem", "private key"),
        ("ed448.crt", "is not Ed25519"),
        ("bundle.pem", "damaged PEM block"),
        ("clip", "no public key"),
        ("clip.tkm", "no public key"),
        ("empty", "No file in it"),
        ("absent", "No such file"),
    ]:
        done = treekeccak("verify", FILE, "--trust", "clinic.pub", "--trust", path)
        assert (done.returncode, done.stdout) == (2, "")
        assert words in done.stderr


def test_the_signed_vector():
    FILE.write_bytes(pattern(2_500_000))
    options = ["--manifest", VECTORS / "pattern-signed.tkm", "--trust", VECTORS / "pattern.pub"]
    assert verify(FILE, *options)["verdict"] == "intact"


@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", "--expect", "0" * 64, "--expect", "1" * 64, FILE],
        ["verify", "--ca", "one", "--ca", "two", FILE],
        ["seal", "--passphrase-file", "secret", FILE],
        ["keygen", ""],
    ],
)
def test_options_that_would_be_dropped_are_refused(arguments):
    FILE.write_bytes(noise(10))
    done = treekeccak(*arguments)
    assert (done.returncode, "--help" in done.stderr, list(snapshot())) == (2, True, ["clip"])


def test_each_signer_is_shown_with_its_own_reach():
    builder = unsealed(2)
    builder.sign(b"a" * 32)
    extend(builder, 1)
    builder.seal()
    builder.sign(b"b" * 32)
    with trusting(
        *(line["key"] for line in map(json.loads, builder.lines) if "key" in line)
    ) as options:
        printed = treekeccak("verify", save(builder), *options).stdout
    assert printed.count("the trusted key") == 2
    assert printed.count("for 2 segments and no seal") == 1
