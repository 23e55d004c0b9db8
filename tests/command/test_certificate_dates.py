"""The dates of a certificate under `--trust`, which are reported and leave the verdict alone."""

from pathlib import Path

import pytest
from authority import CONFIGURATION, openssl
from reference.manifest import SIGNATURE_PREFIX
from reference.signatures import Signer
from support import save, sealed, treekeccak, verify

SIGNER = Signer("ed25519", "clinic")


def certify(first_year, last_year):
    """The options that trust a certificate for SIGNER, from and to the start of those years."""
    name = f"{first_year}-{last_year}.crt"
    Path("key.pem").write_text(SIGNER.private_pem)
    Path("index").write_text("")
    Path("ca.cnf").write_text(CONFIGURATION.format(folder=".", digests="sha256"))
    openssl("req", "-new", "-key", "key.pem", "-subj", "/CN=Clinic", "-out", "request")
    dates = ["-startdate", f"{first_year}0101000000Z", "-enddate", f"{last_year}0101000000Z"]
    files = ["-config", "ca.cnf", "-keyfile", "key.pem", "-in", "request", "-out", name]
    openssl("ca", "-batch", "-notext", "-selfsign", *files, *dates)
    return ["--trust", name]


def signed_in_2015(unknown_lines=0):
    builder = sealed(1, created="2015-06-01T00:00:00Z")
    for _ in range(unknown_lines):
        builder.add({"type": "weather"})
    builder.add(SIGNER.sign(SIGNATURE_PREFIX + bytes.fromhex(builder.receipt)))
    return save(builder)


@pytest.mark.parametrize(
    ("certificates", "words"),
    [
        ([(2010, 2999)], None),
        ([(2010, 2012)], "had expired on 2012-01-01T00:00:00Z, before"),
        ([(2010, 2020)], "expired on 2020-01-01T00:00:00Z, after"),
        ([(2016, 2999)], "was not valid before 2016-01-01"),
        ([(2010, 2012), (2012, 2999)], None),
        ([(2012, 2999), (2010, 2012)], None),
        ([(2010, 2012), (2020, 2999), (2012, 2020)], "expired on 2020-01-01"),
    ],
    ids=str,
)
def test_dates_are_told(certificates, words):
    path = signed_in_2015()
    options = [word for years in certificates for word in certify(*years)]
    report = verify(path, *options)
    assert (report["verdict"], len(report["notes"])) == ("intact", 1 if words else 0)
    if words:
        assert f"CN=Clinic {words}" in report["notes"][0]
        assert words in treekeccak("inspect", path, *options).stdout


def test_other_notes_do_not_crowd_it_out():
    assert "had expired" in verify(signed_in_2015(30), *certify(2010, 2012))["notes"][0]
