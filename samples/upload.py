#!/usr/bin/python3
"""Records straight into S3, with no local file, and prints the receipt. Ctrl-C ends the recording.

    samples/upload.py s3://archive/consult.ts --key clinic.pem
    treekeccak verify s3://archive/consult.ts --trust clinic.pub

It needs the package python3-boto3, and takes the usual AWS_* variables.
"""

import argparse
import os
import signal
import sys
from concurrent.futures import Future, ThreadPoolExecutor

import boto3
import gi

gi.require_version("Gst", "1.0")

from gi.repository import Gst  # noqa: E402 (the version comes first)

CAMERA = "videotestsrc is-live=true pattern=ball"

# An upload cannot go back, so the muxer must not either.
PIPELINE = """
    {source} ! videoconvert ! video/x-raw,format=I420 ! x264enc tune=zerolatency key-int-max=60
    ! h264parse ! mpegtsmux ! treekeccak name=seal ! fdsink fd={fd} sync=false
    seal.records ! appsink name=records sync=false async=false emit-signals=true
"""


def record(pipeline: Gst.Pipeline, upload: Future[None]) -> str | None:
    """Returns what went wrong with the pipeline, if anything did."""
    signal.signal(signal.SIGINT, lambda *_: pipeline.send_event(Gst.Event.new_eos()))
    pipeline.set_state(Gst.State.PLAYING)
    ends, message = Gst.MessageType.EOS | Gst.MessageType.ERROR, None
    while not message and not upload.done():
        message = pipeline.get_bus().timed_pop_filtered(Gst.SECOND // 10, ends)
    failed = message and message.type == Gst.MessageType.ERROR
    return str(message.parse_error()[0].message) if message and failed else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="s3://BUCKET/KEY")
    parser.add_argument("--key", help="sign with this private key")
    parser.add_argument("--source", default=CAMERA, help="as in gst-launch-1.0")
    options = parser.parse_args()
    bucket, _, name = options.url.removeprefix("s3://").partition("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    store = boto3.client("s3", endpoint_url=endpoint)

    # This shows a refused login before anything is recorded.
    listed = store.list_objects_v2(Bucket=bucket, Prefix=name, MaxKeys=1).get("Contents", [])
    if any(each["Key"] in (name, f"{name}.tkm") for each in listed):
        sys.exit(f"{options.url} exists")

    Gst.init(None)
    outlet, inlet = os.pipe()
    pipeline = Gst.parse_launch(PIPELINE.format(source=options.source, fd=inlet))
    seal, lines = pipeline.get_by_name("seal"), bytearray()
    seal.set_property("key", options.key)

    def keep_lines(sink: Gst.Element) -> Gst.FlowReturn:
        buffer = sink.emit("pull-sample").get_buffer()
        lines.extend(buffer.extract_dup(0, buffer.get_size()))
        return Gst.FlowReturn.OK

    def send() -> None:
        with open(outlet, "rb") as stream:
            store.upload_fileobj(stream, bucket, name)

    pipeline.get_by_name("records").connect("new-sample", keep_lines)
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(send)
        failure, receipt = record(pipeline, upload), seal.get_property("receipt")
        pipeline.set_state(Gst.State.NULL)
        os.close(inlet)
        upload.result()

    store.put_object(Bucket=bucket, Key=f"{name}.tkm", Body=bytes(lines))
    if failure:
        sys.exit(failure)
    print(receipt)


if __name__ == "__main__":
    main()
