"""Genuine signed recordings, and the tools of a forger who has all but the private key."""

import json
from dataclasses import dataclass

from launching import launch
from reference import verifier
from reference.manifest import ABSENT, SIGNATURE_PREFIX, Builder, receipt_of
from reference.signatures import Signer
from support import manifest_of, noise, trusting, verify_many

OK, BAD, OPEN = "intact", "modified", "incomplete"
IDENTITIES = ["3f0c1a52-7c1e-4b0a-9d55-2a6f8e41c7d9", "00000000-1111-4222-8333-444444444444"]
VIDEO = (
    "video/x-raw,format=I420,width=64,height=48,framerate=50/1 ! "
    "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=5 ! h264parse"
)


def sign(builder, signer, /, **fields):
    return builder.add(signer.sign(SIGNATURE_PREFIX + bytes.fromhex(builder.receipt)), **fields)


def resume(builder, lines):
    """Makes a builder go on from these lines."""
    builder.lines, builder.receipt = list(lines), receipt_of(lines[-1]) if lines else ABSENT
    return builder


def find(lines, **fields):
    """The numbers of the lines that have these fields."""
    return [at for at, line in enumerate(lines) if fields.items() <= json.loads(line).items()]


def rechain(builder, lines):
    for line in lines:
        builder.add(json.loads(line))


def without_signatures(lines):
    return [line for line in lines if json.loads(line)["type"] != "signature"]


@dataclass
class Genuine:
    """Signed and sealed. Its last rewrite is of segment 0, whose bytes had been `first_header`."""

    owner: Signer
    lines: list[str]
    content: bytes
    first_header: bytes
    sibling: "Genuine | None" = None

    @property
    def forger(self):
        return Signer(self.owner.algorithm, "forger")

    @property
    def patch(self):
        """The number of the line that rewrites segment 0."""
        return find(self.lines, type="rewrite", index=0)[0]

    def upto(self, count):
        """The recording as it was once it had `count` lines."""
        lines = self.lines[:count]
        listing = verifier.Listing(verifier.read_lines("\n".join(lines[1:]).encode()))
        builder = resume(Builder(), lines)
        builder.segments = [(each["size"], each["digest"]) for each in listing.segments]
        builder.content = self.content
        if len(lines) <= self.patch:
            roll_back(self, builder)
        builder.content = builder.content[: listing.size]
        return builder

    def whole(self):
        return self.upto(len(self.lines))

    def before(self, segment):
        return self.upto(find(self.lines, type="segment", index=segment)[0])

    def crashed(self):
        """Three segments, all signed."""
        return self.before(3)

    def pieces(self):
        sizes = [size for size, _ in self.whole().segments]
        return [self.content[sum(sizes[:at]) :][:size] for at, size in enumerate(sizes)]


def by_the_model(owner, number):
    builder, pieces = Builder(recording=IDENTITIES[number]), noise(3000, number)
    sign(builder, owner)
    for offset in range(0, len(pieces), 600):
        builder.segment(pieces[offset : offset + 600])
        sign(builder, owner)
        if offset == 600:
            builder.rewrite(1, {700: b"cluster size"})
            sign(builder, owner)
    builder.rewrite(0, {8: b"duration", 40: b"cues"})
    sign(builder, owner)
    builder.seal()
    sign(builder, owner)
    return Genuine(owner, builder.lines, builder.content, pieces[:600])


def by_the_sink(owner, number, folder):
    """A filesink that appends cannot go back, and so keeps the header as it first was."""
    key, path, log = folder / "key.pem", folder / f"{number}.mkv", folder / f"{number}.log"
    key.write_text(owner.private_pem)
    launch(
        f"videotestsrc num-buffers=25 pattern={number} ! {VIDEO} ! "
        "matroskamux min-cluster-duration=0 ! tee name=t ! queue ! "
        f"treekeccaksink location={path} key={key} backend=cpu segment-duration=90000000 "
        f"t. ! queue ! filesink append=true location={log}"
    )
    lines = manifest_of(path).read_text().splitlines()
    first_header = log.read_bytes()[: json.loads(lines[2])["size"]]
    return Genuine(owner, lines, path.read_bytes(), first_header)


def roll_back(genuine, builder):
    builder.content = genuine.first_header + builder.content[len(genuine.first_header) :]
    return builder


def patch(builder, index=2):
    offset = sum(size for size, _ in builder.segments[:index])
    builder.rewrite(index, {offset + 20: b"forged"})
    return builder


def seal(builder):
    builder.seal()
    return builder


def rebuilt(genuine, signer=None, start=None):
    """A sealed manifest with the genuine header, for the file with a changed segment 2."""
    builder, pieces = start or genuine.upto(1), genuine.pieces()
    pieces[2] = pieces[2][::-1]
    for piece in [*pieces[len(builder.segments) :], None]:
        if signer:
            sign(builder, signer)
        builder.segment(piece) if piece else builder.seal()
    if signer:
        sign(builder, signer)
    return builder


def verdicts_on(paths, expect=None, trust=()):
    """For each path, the verdict of the command, from one call for all, and that of the model."""
    with trusting(*trust) as options:
        options += ["--expect", expect] if expect else []
        commands = [report["verdict"] for report in verify_many(*options, *paths)]
    files = [(path.read_bytes(), manifest_of(path).read_bytes()) for path in paths]
    models = [verifier.verify(*each, expect, trust).verdict for each in files]
    return dict(zip(paths, zip(commands, models, strict=True), strict=True))
