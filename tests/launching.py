"""Builds gst-launch-1.0 lines, runs them, and reads what they print and write."""

import contextlib
import functools
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass

import pytest
from support import REQUIRE_GPU, TIMEOUT, assert_clean, gstreamer_env, need_program, run, wait_until

SECOND = 1_000_000_000
SECONDS = 7
FRAME_RATE = 30
CLOCK_TIME_NONE = 2**64 - 1

H264 = "x264enc speed-preset=ultrafast threads=1 key-int-max={gop} {options} ! h264parse"
VP8 = "vp8enc deadline=1 cpu-used=8 keyframe-max-dist={gop} {options}"
THEORA = "theoraenc speed-level=2 keyframe-force={gop} {options}"
OPUS = "opusenc"
AAC = "audioconvert ! avenc_aac"
PCM = "audioconvert ! audio/x-raw,format=S16LE"


@dataclass(frozen=True)
class Setup:
    """A muxer with a keyframe each second and sound, SECONDS long."""

    muxer: str
    rewrites: bool
    video: str | None = H264
    audio: str | None = OPUS

    def pipeline(self, sink, gop=FRAME_RATE, options=""):
        tracks = []
        if self.video:
            tracks.append(
                f"videotestsrc pattern=ball num-buffers={SECONDS * FRAME_RATE} ! "
                f"video/x-raw,format=I420,width=160,height=120,framerate={FRAME_RATE}/1 ! "
                + self.video.format(gop=gop, options=options)
            )
        if self.audio:
            tracks.append(
                f"audiotestsrc num-buffers={SECONDS * 50} samplesperbuffer=960 ! "
                f"audio/x-raw,rate=48000,channels=1 ! {self.audio}"
            )
        sources = " ".join(f"{track} ! queue ! mux." for track in tracks)
        return f"{sources} {self.muxer} name=mux ! {sink}"


FRAGMENTED = "mp4mux fragment-duration=1000"
SETUPS = {
    "mp4": Setup("mp4mux", True),
    "mov": Setup("qtmux", True, audio=PCM),
    "mp4-fragmented": Setup(FRAGMENTED, True),
    "mp4-fragmented-streamable": Setup(f"{FRAGMENTED} streamable=true", True),
    "mp4-finalised": Setup(f"{FRAGMENTED} fragment-mode=1", True),
    "mp4-robust": Setup(
        f"mp4mux reserved-max-duration={60 * SECOND} reserved-moov-update-period={SECOND}", True
    ),
    "mp4-faststart": Setup("mp4mux faststart=true", False),
    "mkv": Setup("matroskamux", True),
    "mkv-streamable": Setup("matroskamux streamable=true", False),
    "webm": Setup("webmmux", True, video=VP8),
    "webm-streamable": Setup("webmmux streamable=true", False, video=VP8),
    "flv": Setup("flvmux", True, audio=AAC),
    "flv-streamable": Setup("flvmux streamable=true", False, audio=AAC),
    "avi": Setup("avimux", True, audio=PCM),
    "wav": Setup("wavenc", True, video=None, audio=PCM),
    "ts": Setup("mpegtsmux", False),
    "ogg": Setup("oggmux", False, video=THEORA),
}


def gst(tool, *arguments, env=None):
    return run([f"gst-{tool}-1.0", *arguments], env=gstreamer_env() | (env or {}))


@functools.cache
def has_element(name):
    return gst("inspect", "--exists", name).returncode == 0


def may_be_missing(word):
    """A GPU host has only the packed plugins. The lack of any other element is a failure."""
    is_named = word in os.environ.get("TREEKECCAK_MAY_LACK", "").split()
    return is_named or (REQUIRE_GPU and re.fullmatch(r"\w+(enc|mux)|avenc_\w+", word))


def need_elements(pipeline):
    for name in filter(may_be_missing, pipeline.split()):
        if not has_element(name):
            pytest.skip(f"this GStreamer lacks {name}")


def has_missed_its_error(hang):
    """gst-launch-1.0 1.26 and 1.28 wait for ever if one comes before their main loop runs."""
    printed = (hang.stdout or b"") + (hang.stderr or b"")
    return all(words in printed for words in (b"to PAUSED", b"want to preroll")) and (
        b"to NULL" not in printed
    )


def try_launch(pipeline, *flags, env=None):
    need_elements(pipeline)
    try:
        return gst("launch", *flags, *pipeline.split(), env=env)
    except subprocess.TimeoutExpired as hang:
        if not has_missed_its_error(hang):
            raise
    return gst("launch", *flags, *pipeline.split(), env=env)


def launch(pipeline, *flags, env=None):
    """Runs a pipeline that must succeed, and returns what it printed."""
    done = try_launch(pipeline, *flags, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def error_of(pipeline, env=None):
    """Runs a pipeline that must fail, and returns its error without the detail for debugging."""
    done = try_launch(pipeline, env=env)
    assert done.returncode != 0, done.stdout
    return done.stderr.partition("Additional debug info")[0]


def beside_filesink(sink, location):
    return f"tee name=t ! queue ! {sink} t. ! queue ! filesink location={location}"


class Running:
    """A process in the background, and the file that it prints to."""

    def __init__(self, process, output):
        self.process, self.file = process, output

    @property
    def output(self):
        return os.pread(self.file.fileno(), 1 << 24, 0).decode(errors="replace")

    def feed(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def wait_until(self, condition):
        wait_until(condition, self.process, lambda: self.output)

    def wait_for_segments(self, count):
        self.wait_until(lambda: len(messages(self.output, "segment")) >= count)

    def finish(self):
        status = self.process.wait(TIMEOUT)
        assert_clean(status, self.output)
        return status


@contextlib.contextmanager
def running(pipeline, *flags):
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            ["gst-launch-1.0", "-m", *flags, *pipeline.split()],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=os.environ | gstreamer_env(),
        ) as process,
    ):
        try:
            yield Running(process, output)
        finally:
            process.kill()


def messages(output, kind):
    """The fields of each treekeccak-`kind` element message that -m printed."""
    found = []
    for text in re.findall(rf"\(element\): treekeccak-{kind}, (.*);", output):
        fields = re.findall(r'([\w-]+)=\((\w+)\)"?([^,"]*)', text)
        found.append({name: int(value) if of == "guint64" else value for name, of, value in fields})
    return found


def tags(output, nick):
    """The values of a tag that -t printed."""
    return re.findall(rf"^ *{nick}: (\w+)$", output, re.MULTILINE)


def decoded_frames(path):
    """Plays the file through FFmpeg, and maps "video" and "audio" to the frames decoded."""
    need_program("ffmpeg")
    every_frame = ["-fps_mode", "passthrough", "-f", "framecrc", "-"]
    done = run(["ffmpeg", "-v", "error", "-xerror", "-i", path, *every_frame])
    assert (done.returncode, done.stderr) == (0, "")
    streams = re.findall(r"^#media_type (\d+): (\w+)", done.stdout, re.MULTILINE)
    return {kind: done.stdout.count(f"\n{index},") for index, kind in streams}


@dataclass
class Packet:
    offset: int
    time_us: int
    is_key: bool


def video_packets(path):
    """Where FFmpeg finds each picture in the file, and when, counted from the first."""
    need_program("ffprobe")
    entries = ["-select_streams", "v", "-show_entries", "packet=pos,pts_time,dts_time,flags"]
    found = json.loads(run(["ffprobe", *entries, "-of", "json", path]).stdout)["packets"]
    # AVI stores only the order of decoding.
    times = [float(each.get("pts_time") or each["dts_time"]) for each in found]
    return [
        Packet(int(each["pos"]), round((seconds - min(times)) * 1e6), "K" in each["flags"])
        for each, seconds in zip(found, times, strict=True)
    ]
