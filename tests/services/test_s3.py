"""Objects and prefixes in MinIO, the uploader, and the audit of a prefix."""

import shutil
from pathlib import Path

from evidence.hospital import check, succeed
from servers import SECRET, WebServer
from support import (
    APPLE_DOUBLE,
    COMMAND,
    TESTS,
    flip,
    gstreamer_env,
    json_lines,
    run,
    save,
    save_set,
    sealed,
    treekeccak,
    verify_many,
)

SAMPLES = TESTS.parent / "samples"


def make_archive():
    for name in ["a", "visite é + 100%?#&=~", "deep/er/b", "changed", "bare", "._c"]:
        save(sealed(), f"tree/{name}.mkv")
    save_set("tree/ward/0.mkv.tks", ["0.mkv", "1.mkv", "2.mkv"])
    save_set("tree/lost/0.mkv.tks", ["0.mkv"], "00000000-1111-4222-8333-444444444444")
    for suffix in ("", ".tkm"):
        Path(f"tree/ward/1.mkv{suffix}").rename(f"tree/ward/moved.mkv{suffix}")
    shutil.copy(TESTS / "released" / "format-1-embedded" / "sent.ts", "tree")
    flip(Path("tree/changed.mkv"), 1500)
    Path("tree/bare.mkv.tkm").unlink()
    Path("tree/lost/0.mkv.tks").unlink()
    Path("tree/._a.mkv").write_bytes(APPLE_DOUBLE)
    Path("tree/notes.txt").write_text("no recording")
    save(sealed(), "treetop/outside.mkv")


def test_a_prefix_is_checked_as_a_folder_is(bucket):
    make_archive()
    bucket.put("tree", "treetop")
    local = treekeccak("verify", "--json", "tree")
    assert len({report["verdict"] for report in json_lines(local.stdout)}) == 3
    remote = treekeccak("verify", "--json", f"{bucket.url}/tree")
    assert remote.stdout.replace(f"{bucket.url}/", "") == local.stdout
    assert len(verify_many(bucket.url)) == len(json_lines(local.stdout)) + 1

    check(f"{bucket.url}/tree/visite é + 100%?#&=~.mkv", "intact")
    bucket.delete("tree/ward/2.mkv", "tree/ward/2.mkv.tkm")
    parts = verify_many(f"{bucket.url}/tree/ward/0.mkv.tks")[-1]["parts"]
    assert [part["state"] for part in parts] == ["in-place", "renamed", "missing"]
    assert "no manifest" in check(f"{bucket.url}/empty/", "unreadable")["error"]
    assert "NoSuchBucket" in check("s3://absent/", "unreadable")["error"]


def test_a_wrong_secret(bucket):
    bucket.put(save(sealed()), "consult.mkv.tkm")
    for path in ("", "consult.mkv"):
        done = treekeccak("verify", f"{bucket.url}/{path}", env={"AWS_SECRET_ACCESS_KEY": "WRONG"})
        assert done.returncode == 2 and "SignatureDoesNotMatch" in done.stderr
        assert "WRONG" not in done.stdout + done.stderr


def test_a_link_that_is_signed_for_one_object(bucket):
    shutil.copy(TESTS / "released" / "format-1-embedded" / "sent.mp4", ".")
    bucket.put("sent.mp4")
    link = bucket.client.generate_presigned_url(
        "get_object", {"Bucket": bucket.name, "Key": "sent.mp4"}
    )
    assert check(link, "intact")["path"] == link.partition("?")[0]


def listing(keys, token=None):
    entries = "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys)
    more = f"true</IsTruncated><NextContinuationToken>{token}</NextContinuationToken>"
    end = more if token else "false</IsTruncated>"
    return f"<ListBucketResult>{entries}<IsTruncated>{end}</ListBucketResult>".encode()


def test_listings_and_redirects_that_are_wrong(web):
    env = {"AWS_ENDPOINT_URL_S3": web.url, "AWS_ACCESS_KEY_ID": "clinic"}
    env |= {"AWS_SECRET_ACCESS_KEY": SECRET, "AWS_SESSION_TOKEN": "token"}
    for body in (listing(["b/x.mkv"]), listing(["a/../x.mkv"]), listing([], "again"), b"<p/>"):
        web.meddle = lambda request, body=body: request.reply(200, body)
        assert "Cannot list" in check("s3://archive/a/", "unreadable", env=env)["error"]
    assert all("list-type=2" in path for path, _ in web.log)
    assert "x-amz-security-token" in web.log[0][1]["Authorization"]

    with WebServer() as other:
        web.meddle = lambda request: request.reply(307, Location=other.url)
        check("s3://archive/a.mkv", "unreadable", env=env)
    assert other.log == []


def test_a_listing_that_fails_does_not_make_a_part_missing(web):
    save_set("archive/0.mkv.tks", ["0.mkv"])
    Path("archive/0.mkv").unlink()
    web.meddle = lambda request: "list-type" in request.path and request.reply(403)
    report = check("s3://archive/0.mkv.tks", "unreadable", env={"AWS_ENDPOINT_URL_S3": web.url})
    assert report["parts"][0]["state"] == "unreachable"


def audit(tree):
    line = [SAMPLES / "audit" / "audit.py", "--command", COMMAND, "--workers=1", tree, "summary"]
    done = run(line, env={"DASK_TEMPORARY_DIRECTORY": str(Path.cwd())})
    assert Path("summary").exists(), done
    reports = json_lines(Path("summary").read_text())
    return done.returncode, sorted((report["path"], report["verdict"]) for report in reports)


def test_the_audit_of_a_prefix_with_more_than_a_page(bucket):
    make_archive()
    builder = sealed(1)
    for number in range(500):
        save(builder, f"tree/many/{number} +.png")
    bucket.put("tree")
    reports = verify_many(f"{bucket.url}/tree/")
    assert sum(".png" in report["path"] for report in reports) == 500

    status, found = audit(f"{bucket.url}/tree")
    wanted = [(report["path"], report["verdict"]) for report in reports]
    assert (status, [each for each in found if each not in wanted]) == (
        1,
        [(f"{bucket.url}/tree/lost", "unreadable")],
    )
    assert len(found) == len(wanted)


def test_a_recording_goes_straight_to_the_bucket(bucket):
    succeed("keygen", "clinic")
    url, before = f"{bucket.url}/consult.ts", set(Path().iterdir())
    line = [SAMPLES / "upload.py", url, "--key=clinic.pem"]
    done = run([*line, "--source=videotestsrc num-buffers=100"], env=gstreamer_env())
    assert (done.returncode, set(Path().iterdir())) == (0, before), done
    report = check(url, "intact", "--trust=clinic.pub", "--expect", done.stdout.strip())
    assert report["segments"] > 1
    assert "exists" in run(line, env=gstreamer_env()).stderr
