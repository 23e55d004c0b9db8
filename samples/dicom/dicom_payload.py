"""Puts a video and its proof into a DICOM object, and takes exactly the same bytes out again."""

import io
import struct
import warnings
from dataclasses import dataclass
from pathlib import Path

from dicom_video import LEVEL_4_1, LEVEL_4_2
from pydicom import Dataset, dcmread
from pydicom.errors import InvalidDicomError
from pydicom.filereader import data_element_generator
from pydicom.valuerep import STANDARD_VR

GROUP, CREATOR = 0x0009, "TREEKECCAK 1"
MANIFEST, VALUES, VIDEO_SIZE = 0x01, 0x02, 0x03

PIXEL_DATA = 0x7FE00010
ITEM = bytes.fromhex("feff 00e0")
END_OF_ITEMS = bytes.fromhex("feff dde0 00000000")
UNDEFINED_LENGTH = 0xFFFFFFFF
LONGEST_VIDEO = UNDEFINED_LENGTH - 1
FRAGMENTABLE = (f"{LEVEL_4_1}.1", f"{LEVEL_4_2}.1")

# What records in a stream start with, and what a manifest at the end of a file ends with.
RECORD_MARK = bytes.fromhex("9b1e7c4a52d34f86a1c97e54b2d86f31")
CARRIER_MARK = b"treekeccak-carrier-v1 "
PROOF_INSIDE = "the video has proof inside it, which identifies the recording after anonymizing"


class Altered(Exception):
    """The object is not laid out as any that was wrapped here and then stored faithfully."""


@dataclass(frozen=True)
class Payload:
    video: bytes
    manifest: bytes
    values: bytes

    def files(self, path: Path) -> dict[Path, bytes]:
        """The parts under the names by which `treekeccak verify` finds them."""
        parts = {"": self.video, ".tkm": self.manifest, ".tkm.values": self.values}
        return {Path(f"{path}{suffix}"): part for suffix, part in parts.items() if part}


def write_new(files: dict[Path, bytes]) -> None:
    """Writes all of the files or none, and replaces nothing."""
    made = []
    try:
        for path, content in files.items():
            with path.open("xb") as file:
                made.append(path)
                file.write(content)
    except BaseException:
        for path in made:
            path.unlink()
        raise


def has_proof_inside(video: bytes) -> bool:
    return RECORD_MARK in video or CARRIER_MARK in video


def padded(value: bytes) -> bytes:
    return value + bytes(len(value) % 2)


def put(header: Dataset, payload: Payload) -> None:
    block = header.private_block(GROUP, CREATOR, create=True)
    block.add_new(MANIFEST, "OB", padded(payload.manifest))
    block.add_new(VALUES, "OB", padded(payload.values))
    # A video may end in a zero of its own, so only its size tells it from the pad.
    block.add_new(VIDEO_SIZE, "OB", len(payload.video).to_bytes(8, "little"))
    items = (b"", padded(payload.video))  # an empty table of offsets, and the one fragment
    value = b"".join(ITEM + struct.pack("<I", len(item)) + item for item in items)
    header.add_new(PIXEL_DATA, "OB", value)
    header[PIXEL_DATA].is_undefined_length = True


def read(content: bytes) -> Dataset:
    try:
        with warnings.catch_warnings(action="ignore"):  # take() says what is wrong
            return dcmread(io.BytesIO(content))
    except InvalidDicomError:
        raise ValueError("it is not a DICOM file") from None
    except Exception as error:  # pydicom raises many kinds
        raise ValueError(f"it cannot be read as DICOM: {error}") from error


def private(header: Dataset, element: int) -> bytes:
    """Empty for one that is not there. A PACS may move the block, so it is found by its creator."""
    try:
        value = header.private_block(GROUP, CREATOR)[element].value or b""
    except KeyError:
        return b""
    if not isinstance(value, bytes):
        raise Altered("a private element of the proof has another type")
    return value


def take(header: Dataset, content: bytes) -> Payload:
    """`content` is the file that `header` was read from."""
    syntax = header.file_meta.get("TransferSyntaxUID")
    if syntax not in (LEVEL_4_1, LEVEL_4_2, *FRAGMENTABLE):
        raise Altered(f"the transfer syntax was changed to {syntax!r}")
    try:
        require_one_reading(content)
    except EOFError:
        raise Altered("the file was cut short") from None
    offsets, *fragments = split_items(header.PixelData)
    if offsets not in (b"", bytes(4)):
        raise Altered("a table of offsets points into the video")
    if not fragments or (len(fragments) > 1 and syntax not in FRAGMENTABLE):
        raise Altered(f"the video has {len(fragments)} fragments, where one must hold it all")

    video, size = b"".join(fragments), int.from_bytes(private(header, VIDEO_SIZE), "little")
    if not size or len(video) != size + size % 2:
        raise Altered(f"the video has {len(video):,} bytes, but {size:,} were wrapped")
    if any(video[size:]):
        raise Altered("the byte that pads the video is not zero")
    return Payload(video[:size], lines(private(header, MANIFEST)), lines(private(header, VALUES)))


def lines(value: bytes) -> bytes:
    text = value.removesuffix(b"\0")
    if len(value) % 2 or (value and not text.endswith(b"\n")):
        raise Altered("the proof does not end in a whole line, padded with zero to an even length")
    return text


def require_one_reading(content: bytes) -> None:
    """Of two elements with one tag pydicom takes the last, and a viewer may take the first."""
    file = io.BytesIO(content)
    file.seek(132)  # past the preamble and the letters DICM
    last = -1
    for element in data_element_generator(file, is_implicit_VR=False, is_little_endian=True):
        if element.tag <= last or element.VR not in STANDARD_VR:
            raise Altered(
                f"the element {element.tag} is repeated, out of order or of no known type"
            )
        last = element.tag
        if last == PIXEL_DATA:
            if getattr(element, "length", None) != UNDEFINED_LENGTH:
                raise Altered("the pixel data is not in fragments")
            if file.tell() != len(content) or not content.endswith(END_OF_ITEMS):
                raise Altered("the file does not end where the pixel data does")
            return
    raise Altered("the pixel data is missing")


def split_items(value: bytes) -> list[bytes]:
    items: list[bytes] = []
    start = 0
    while start < len(value) or not items:
        size = int.from_bytes(value[start + 4 : start + 8], "little")
        end = start + 8 + size
        if not value.startswith(ITEM, start) or size % 2 or end > len(value):
            raise Altered("the pixel data has bytes that are no fragment of even length")
        items.append(value[start + 8 : end])
        start = end
    return items
