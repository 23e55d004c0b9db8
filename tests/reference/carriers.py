"""A manifest at the end of its recording, and records within H.264 and H.265."""

UUID = bytes.fromhex("9b1e7c4a52d34f86a1c97e54b2d86f31")
SEGMENT_ID = bytes.fromhex("18538067")


def payload_of(form: str, lines: bytes, values: bytes) -> bytes:
    footer = f"treekeccak-carrier-v1 {form} {len(lines):010} {len(values):010}\n"
    return lines + values + footer.encode()


def _in_mp4(recording: bytes, payload: bytes) -> bytes:
    has_index = recording[-12:-8] == b"mfro"
    index = recording[-int.from_bytes(recording[-4:]) :] if has_index else b""
    return recording + (24 + len(payload)).to_bytes(4) + b"uuid" + UUID + payload + index


def _in_matroska(recording: bytes, payload: bytes) -> bytes:
    void = b"\xec\x01" + len(payload).to_bytes(7) + payload
    start = recording.index(SEGMENT_ID) + 4
    width = 9 - recording[start].bit_length()
    size = int.from_bytes(recording[start : start + width])
    if size != 2 ** (7 * width + 1) - 1:
        size += len(void)
    return recording[:start] + size.to_bytes(width) + recording[start + width :] + void


def _in_ts(recording: bytes, payload: bytes, time_size: int) -> bytes:
    head = recording[-188 - time_size : -188] + b"\x47\x1f\xff\x10"
    filled = b"\xff" * (-len(payload) % 184) + payload
    return recording + b"".join(head + filled[at : at + 184] for at in range(0, len(filled), 184))


def embed(recording: bytes, lines: bytes, values: bytes = b"") -> bytes:
    """It asks nothing of the recording or of the lines, so it makes forgeries too."""
    if recording[4:8] == b"ftyp":
        return _in_mp4(recording, payload_of("mp4", lines, values))
    if recording[:4] == b"\x1a\x45\xdf\xa3":
        return _in_matroska(recording, payload_of("mkv", lines, values))
    if recording[0] == recording[188] == 0x47:
        return _in_ts(recording, payload_of("m2t", lines, values), 0)
    return _in_ts(recording, payload_of("mts", lines, values), 4)


def sei_of(text: bytes, uuid: bytes = UUID) -> bytes:
    """An H.264 unit."""
    size = len(uuid + text)
    return b"\x06\x05" + b"\xff" * (size // 255) + bytes([size % 255]) + uuid + text + b"\x80"


def record_in(unit: bytes) -> bytes | None:
    text = unit.partition(UUID)[2][:-1]
    return text if unit == sei_of(text) else None
