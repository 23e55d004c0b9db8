"""Sources of raw frames whose bytes the test chose, and the manifests that they must give."""

from dataclasses import dataclass
from pathlib import Path

from launching import launch
from reference.frames import FramesBuilder, listing_of
from support import judge, manifest_of, noise, read_manifest

FRAME_RATE = 25
FRAME_US = 1_000_000 // FRAME_RATE
CUDA_MEMORY = "video/x-raw(memory:CUDAMemory)"
SEGMENT_FIELDS = ("index", "track", "format", "offset", "size", "frames", "digest")


@dataclass
class Feed:
    """The start of a pipeline, and the canonical frames that come out of it."""

    source: str
    format: str
    frames: list[bytes]

    def cut(self, count):
        """(format, frames) for segments of `count` frames."""
        starts = range(0, len(self.frames), count)
        return [(self.format, self.frames[at : at + count]) for at in starts]


def video_feed(video, count=5, padding=24, content=None):
    """Noise, or `content`, with about `padding` more bytes of it after each row and plane."""
    offsets, strides, size = [], [], 0
    for plane in video.planes:
        offsets.append(size)
        strides.append(plane.row_size(video.width) + padding)
        size += strides[-1] * plane.rows(video.height) + 2 * padding
    content = content or noise(count * size, video.format)
    path = Path(f"{video.layout}-{video.width}x{video.height}+{padding}.source")
    path.write_bytes(content)
    source = (
        f"filesrc location={path} blocksize={size} ! rawvideoparse "
        f"format={video.layout.lower().replace('_', '-')} width={video.width} "
        f"height={video.height} framerate={FRAME_RATE}/1 frame-size={size} "
        f"plane-offsets=<{','.join(map(str, offsets))}> "
        f"plane-strides=<{','.join(map(str, strides))}>"
    )
    memories = [content[at : at + size] for at in range(0, len(content), size)]
    return Feed(source, video.format, [video.canonical(m, offsets, strides) for m in memories])


def pcm_feed(layout, sample_size, channels, count, block=4096, rate=8000):
    """`count` frames of noise, in buffers of about `block` bytes."""
    size = sample_size * channels
    content, path = noise(count * size), Path(f"{layout}-{channels}-{count}.source")
    path.write_bytes(content)
    source = (
        f"filesrc location={path} blocksize={block} ! rawaudioparse "
        f"pcm-format={layout.lower().replace('_', '-')} sample-rate={rate} num-channels={channels}"
    )
    frames = [content[at : at + size] for at in range(0, len(content), size)]
    return Feed(source, f"audio/raw {layout} {rate} {channels}", frames)


def sink(name, properties=""):
    return f"treekeccaksink manifest={manifest_of(name)} durable=false {properties}"


def assert_lists(name, segments, on_device=False):
    """The manifest of `name` is sealed, and lists these (format, frames) and no others."""
    builder = FramesBuilder()
    for form, frames in segments:
        builder.frames(form, frames)
    Path("model.tkm").write_text(builder.text)
    found, expected = (
        [{field: line[field] for field in SEGMENT_FIELDS} for line in read_manifest(p, "segment")]
        for p in (manifest_of(name), "model.tkm")
    )
    assert found == expected, name
    assert top(name) == builder.top, name
    for line, (form, frames) in zip(
        read_manifest(manifest_of(name), "segment"), segments, strict=True
    ):
        listed = {field: line[field] for field in ("marks", "anchor") if field in line}
        assert listed == listing_of(builder.tree, frames, form) or (not listed and on_device), name
    Path(name).write_bytes(builder.content)


def assert_records(name, segments):
    """As assert_lists(), and the stream then verifies against the manifest."""
    assert_lists(name, segments)
    judge(Path(name), "intact", "--backend", "cpu")


def assert_videos_match(videos, backend, through="", **options):
    """One process has a sink for each, which is given room for two frames and a bit."""
    feeds = {v.format.replace("/", "-").replace(" ", "-"): video_feed(v, **options) for v in videos}
    branches = (
        f"{feed.source} ! {through} "
        + sink(name, f"backend={backend} segment-size={3 * len(feed.frames[0]) - 1}")
        for name, feed in feeds.items()
    )
    launch(" ".join(branches))
    for name, feed in feeds.items():
        assert_lists(name, feed.cut(2), on_device="cudaupload" in through)


def top(name):
    (seal,) = read_manifest(manifest_of(name), "seal")
    return seal["top"]


def times(name):
    segments = read_manifest(manifest_of(name), "segment")
    return [(line.get("start_us"), line.get("end_us")) for line in segments]
