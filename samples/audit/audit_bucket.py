"""Divides the objects below a prefix in S3 into groups. It needs the package python3-boto3."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from audit_plan import APPLE_DOUBLE, stem_of
from audit_task import Report, unreadable


def list_objects(root: str) -> dict[str, str]:
    """From the URL of each object to what changes with its content."""
    import boto3

    bucket, _, prefix = root.removeprefix("s3://").partition("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    client = boto3.client("s3", endpoint_url=endpoint)

    def is_apple_double(key: str, size: int) -> bool:
        if size < 4 or not os.path.basename(key).startswith("._"):
            return False
        start = client.get_object(Bucket=bucket, Key=key, Range="bytes=0-3")["Body"].read()
        return bool(start == APPLE_DOUBLE)

    return {
        f"s3://{bucket}/{each['Key']}": f"{each['ETag']} {each['LastModified']}"
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        for each in page.get("Contents", [])
        if not each["Key"].endswith("/") and not is_apple_double(each["Key"], each["Size"])
    }


def divide_bucket(root: str, context: str) -> list[tuple[str, list[str]]]:
    """Each group after its fingerprint. A prefix that holds a set is one group, named by itself."""
    objects = list_objects(root)
    sets = {url.rpartition("/")[0] + "/" for url in objects if url.endswith(".tks")}
    groups = defaultdict(list)
    for url in sorted(objects):
        prefixes = (url[: slash.end()] for slash in re.finditer("/", url))
        groups[next(filter(sets.__contains__, prefixes), stem_of(url))].append(url)

    def fingerprint(urls: list[str]) -> str:
        facts = [context, *((url, objects[url]) for url in urls)]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    return [(fingerprint(urls), [name] if name in sets else urls) for name, urls in groups.items()]


def find_orphans(reports: Iterable[Report]) -> Iterator[Report]:
    """Passes them on. As in a folder, parts of a set that has no manifest are a finding."""
    sets, parts = set(), {}
    for report in reports:
        yield report
        if report["covers"] == "set":
            sets.add(report["recording"])
        elif report["set"] and not (report["excerpt"] and report["verdict"] != "intact"):
            parts[report["set"]] = report["path"]
    for name in parts.keys() - sets:
        yield unreadable(
            parts[name].rpartition("/")[0],
            f'"{parts[name]}" is a part of the set {name}, which has no usable manifest',
        )
