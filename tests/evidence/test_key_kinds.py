"""The kinds of key that a hospital has, in the files that it has them in."""

import base64
import shutil
from pathlib import Path

import pytest
from command.authority import openssl
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding
from hospital import check, drive, refusal, seal, sink, succeed
from pki import Party
from reference.manifest import SIGNATURE_PREFIX
from support import manifest_of, read_manifest, save, sealed

PSS = padding.PSS(padding.MGF1(hashes.SHA256()), 32), hashes.SHA256()
KINDS = {
    "RSA rsa_keygen_bits:2048": ("rsa-pss-sha256", PSS),
    "RSA rsa_keygen_bits:4096": ("rsa-pss-sha256", PSS),
    "EC ec_paramgen_curve:P-384": ("ecdsa-p384-sha384", [ec.ECDSA(hashes.SHA384())]),
}
SECRET = "Schlüssel 1"
BUNDLES = {
    "AES, as Windows 10 can": "",
    "3DES, its default": "-keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1",
    "RC2, as older ones": "-legacy",
}


def generate(kind):
    algorithm, option = kind.split()
    openssl("genpkey", "-algorithm", algorithm, "-pkeyopt", option, "-out", "key.pem")
    openssl("pkey", "-in", "key.pem", "-pubout", "-out", "key.pub")


@pytest.mark.parametrize("kind", KINDS)
def test_another_library_accepts_each_signature(kind):
    generate(kind)
    drive(sink("key=key.pem"), "push(2); end()")
    check("consult.bin", "intact", "--trust=key.pub")

    public = serialization.load_pem_public_key(Path("key.pub").read_bytes())
    lines = read_manifest(manifest_of("consult.bin"), "signature")
    assert [line["algorithm"] for line in lines] == [KINDS[kind][0]] * 4
    for line in lines:
        statement = SIGNATURE_PREFIX + bytes.fromhex(line["prev"])
        public.verify(base64.b64decode(line["value"]), statement, *KINDS[kind][1])


@pytest.mark.parametrize(
    ("scheme", "verdict"),
    [
        (PSS, "intact"),
        ((padding.PKCS1v15(), hashes.SHA256()), "modified"),
        ((padding.PSS(padding.MGF1(hashes.SHA256()), 20), hashes.SHA256()), "modified"),
    ],
    ids=["pss", "pkcs1", "short salt"],
)
def test_rsa_has_one_padding(scheme, verdict):
    generate("RSA rsa_keygen_bits:2048")
    key, builder = serialization.load_pem_private_key(Path("key.pem").read_bytes(), None), sealed()
    public = "".join(Path("key.pub").read_text().splitlines()[1:-1])
    value = base64.b64encode(key.sign(SIGNATURE_PREFIX + bytes.fromhex(builder.receipt), *scheme))
    builder.add(
        {"type": "signature", "algorithm": "rsa-pss-sha256", "key": public}, value=value.decode()
    )
    check(save(builder), verdict, "--trust=key.pub")


@pytest.mark.parametrize("algorithm", ["rsa-pss-sha256", "ecdsa-p384-sha384"])
def test_keygen(algorithm):
    succeed("keygen", "key", "--algorithm", algorithm)
    path = seal("--key=key.pem")
    assert read_manifest(manifest_of(path), "signature")[0]["algorithm"] == algorithm
    check(path, "intact", "--trust=key.pub")


def test_a_short_rsa_key_is_refused():
    generate("RSA rsa_keygen_bits:2040")
    Path("file").write_text("content")
    assert "2048" in refusal("seal", "file", "--key=key.pem")


@pytest.mark.parametrize(
    "form", ["pkey", "pkcs8 -topk8 -nocrypt", "pkcs8 -topk8 -passout env:TREEKECCAK_PASSPHRASE"]
)
def test_der(form, monkeypatch):
    monkeypatch.setenv("TREEKECCAK_PASSPHRASE", SECRET)
    generate("EC ec_paramgen_curve:P-384")
    openssl(*form.split(), "-in", "key.pem", "-outform", "DER", "-out", "key.der")
    check(seal("--key=key.der"), "intact", "--trust=key.pub")


@pytest.mark.parametrize("secret", [SECRET, ""], ids=["passphrase", "none"])
@pytest.mark.parametrize("form", BUNDLES)
def test_pkcs12_brings_its_chain(form, secret):
    root = Party.root()
    root.save("root")
    root.issue("CN=Video CA", is_ca=True).issue("CN=Room 4").save("room")
    files = ["-in", "room.crt", "-inkey", "room.pem", "-out", "room.pfx"]
    provider = ["-CSP", "Microsoft Software Key Storage Provider", "-LMK", "-name", "Room 4"]
    options = [*BUNDLES[form].split(), "-passout", f"pass:{secret}"]
    openssl("pkcs12", "-export", *files, *provider, *options)
    Path("secret").write_bytes(f"{secret}\r\n".encode())

    path = seal("--key=room.pfx", *["--passphrase-file=secret"] * bool(secret))
    assert check(path, "intact", "--issuer=root.crt")["trusted"][0]["name"] == "CN=Room 4"
    if secret:
        again, wrong = shutil.copy(path, "again"), {"TREEKECCAK_PASSPHRASE": "wrong"}
        assert "It is encrypted" in refusal("seal", again, "--key=room.pfx")
        assert "is wrong" in refusal("seal", again, "--key=room.pfx", env=wrong)
