"""Certificates and revocation lists with any dates, made with the package cryptography."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

USAGES = (
    *("digital_signature", "content_commitment", "key_encipherment", "data_encipherment"),
    *("key_agreement", "key_cert_sign", "crl_sign", "encipher_only", "decipher_only"),
)


def day(number):
    """So many days from now."""
    return (datetime.now(UTC) + timedelta(number)).replace(tzinfo=None, microsecond=0)


@dataclass
class Party:
    key: object
    certificate: x509.Certificate
    issuer: "Party | None"

    @classmethod
    def root(cls, subject="CN=Hospital root"):
        return cls.issue(None, subject, is_ca=True)

    @classmethod
    def load(cls, key, certificate):
        private = load_pem_private_key(Path(key).read_bytes(), None)
        return cls(private, x509.load_pem_x509_certificate(Path(certificate).read_bytes()), None)

    def issue(self, subject, days=None, is_ca=False, usage=None, purpose=None, key=None):
        key, name = key or ec.generate_private_key(ec.SECP256R1()), parse(subject)
        start, end = days or (-1, 3650 if is_ca else 365)
        usage = usage or (("key_cert_sign", "crl_sign") if is_ca else ("digital_signature",))
        issuer = self.certificate.subject if self else name
        builder = (
            x509.CertificateBuilder(
                issuer, name, key.public_key(), x509.random_serial_number(), day(start), day(end)
            )
            .add_extension(x509.BasicConstraints(is_ca, None), True)
            .add_extension(x509.KeyUsage(*(each in usage for each in USAGES)), True)
        )
        if purpose:
            purposes = x509.ExtendedKeyUsage([x509.ObjectIdentifier(purpose)])
            builder = builder.add_extension(purposes, False)
        return Party(key, builder.sign(self.key if self else key, hashes.SHA256()), self)

    def save(self, name):
        """Writes NAME.crt with the chain below the root, and NAME.pem with the key."""
        chain, party = [self], self.issuer
        while party and party.issuer:
            chain, party = [*chain, party], party.issuer
        texts = (each.certificate.public_bytes(Encoding.PEM) for each in chain)
        Path(f"{name}.crt").write_bytes(b"".join(texts))
        private = self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        Path(f"{name}.pem").write_bytes(private)
        return [f"--key={name}.pem", f"--certificate={name}.crt"]

    def revoke(self, name, party=None, on=0, stolen=None, days=(-1, 7), encoding=Encoding.PEM):
        """Writes a list that has `party` or nobody, and returns the option for it."""
        builder = x509.CertificateRevocationListBuilder(self.certificate.subject, *map(day, days))
        if party:
            entry = x509.RevokedCertificateBuilder(party.certificate.serial_number, day(on))
            if stolen is not None:
                entry = entry.add_extension(x509.InvalidityDate(day(stolen)), False)
            builder = builder.add_revoked_certificate(entry.build())
        Path(name).write_bytes(builder.sign(self.key, hashes.SHA256()).public_bytes(encoding))
        return f"--crl={name}"


def parse(subject):
    return x509.Name.from_rfc4514_string(subject)
