"""samples/audit on real Dask clusters, against `verify --json` on one machine."""

import contextlib
import fcntl
import json
import os
import runpy
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import support
from authority import Authority
from reference.carriers import embed
from reference.frames import FramesBuilder
from reference.sets import SetBuilder
from reference.tree import Tree
from support import (
    APPLE_DOUBLE,
    AS_USER,
    COMMAND,
    SEGMENT_SIZE,
    TESTS,
    TIMEOUT,
    flip,
    json_lines,
    manifest_of,
    noise,
    run,
    save,
    save_set,
    sealed,
    treekeccak,
    unsealed,
    wait_until,
)

if support.REQUIRE_GPU:
    pytest.importorskip("distributed")

import distributed
import psutil

SAMPLE = TESTS.parent / "samples" / "audit" / "audit.py"
SUMMARY, JOURNAL = Path("summary"), Path("summary.journal")
WAIT = "test -p gate && : >reached && cat gate"
HANG = f"exec sleep {2 * TIMEOUT}"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its worker is a process that cannot import the sample, as on another machine."""
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("worker")),
    ) as cluster:
        yield ["--scheduler", cluster.scheduler_address]


@pytest.fixture(autouse=True)
def private_dask(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))


def argv(*options, tree="tree", command=COMMAND):
    return [SAMPLE, "--command", command, *options, "--", tree, SUMMARY]


def audit(*options, prefix=(), **names):
    done = run([*prefix, *argv(*options, **names)])
    assert SUMMARY.exists() and not JOURNAL.exists(), done
    return done.returncode, json_lines(SUMMARY.read_text())


def verify(*options, tree="tree", prefix=()):
    done = run([*prefix, COMMAND, "verify", "--json", *options, "--", tree])
    return done.returncode, json_lines(done.stdout)


def assert_same(ours, theirs):
    def canonical(status, reports):
        return status, sorted(json.dumps(report, sort_keys=True) for report in reports)

    assert canonical(*ours) == canonical(*theirs)


def verdicts(reports):
    return sorted((Path(report["path"]).stem, report["verdict"]) for report in reports)


def recordings(names):
    for name in names:
        save(sealed(), f"tree/{name}.mkv")


def test_a_renamed_part_with_its_manifest_inside(cluster):
    Path("tree").mkdir()
    builder = SetBuilder()
    for index, form in enumerate([b"\x47" + bytes(187), b"\0\0\0\xbcftyp" + bytes(180)]):
        part = builder.open(index, f"{index}.ts")
        part.segment(form * 2)
        part.seal()
        builder.close(index, part)
        Path(f"tree/moved{index}.ts").write_bytes(embed(part.content, part.text.encode()))
    builder.seal()
    Path("tree/0.ts.tks").write_text(builder.text)
    assert verify()[0] == 0
    assert_same(audit(*cluster), verify())


def test_batches_give_the_same_reports_and_a_bad_file_spoils_no_other(cluster):
    for number in range(70):
        save(sealed(1), f"tree/{number}.mkv")
    flip(Path("tree/7.mkv"), 0)
    Path("tree/note.txt").touch()
    assert_same(audit(*cluster), verify())

    script = Path("crashing")
    script.write_text(
        f'#!/bin/sh\nfor view; do test -e "$view/8.mkv" && exit 9; done\nexec {COMMAND} "$@"\n'
    )
    script.chmod(0o755)
    found = verdicts(audit(*cluster, command=script.resolve())[1])
    assert [each for each in found if each[1] != "intact"] == [
        ("7", "modified"),
        ("8", "unreadable"),
    ]


def wrapper(**actions):
    """A command that notes each NAME.mkv in `calls`, and runs NAME's shell code before `verify`."""
    cases = "".join(f"{name}) {action};;\n" for name, action in actions.items())
    path = Path("wrapper")
    path.write_text(
        f"#!/bin/sh\ncd '{Path.cwd()}'\nfor view; do :; done\n"
        'name=$(basename "$view"/*.mkv .mkv)\necho "$name" >>calls\n'
        f"case $name in\n{cases}esac\nexec '{COMMAND}' \"$@\"\n"
    )
    path.chmod(0o755)
    return path.resolve()


def take_calls():
    calls = Path("calls").read_text().split()
    Path("calls").unlink()
    return "".join(sorted(calls))


def make_set(folder, number, names=("c0.mp4", "c1.mp4", "c2.mp4")):
    save_set(folder / f"{number}.tks", names, f"{number:08}-1111-4222-8333-444444444444")
    return folder


def move(source, target):
    source.rename(target)
    manifest_of(source).rename(manifest_of(target))


def make_single_files(tree):
    for name in ("good.mkv", "-dash.mkv", "new\nline.mkv", "\udcff.mkv", "\udcfe.mkv", "a/b/bare"):
        save(sealed(), tree / name)
    flip(save(sealed(), tree / "good.mp4"), 1500)
    save(unsealed(), tree / "crashed.mkv")
    save(sealed(), tree / "gone.mkv").unlink()
    (tree / "._good.mkv.tkm").write_bytes(APPLE_DOUBLE)
    manifest_of(save(sealed(), tree / "lone.MP4")).unlink()
    manifest_of(save(sealed(), tree / "junk.mkv")).write_bytes(noise(300))
    (tree / "notes.txt").touch()
    (tree / "circle").symlink_to(".")
    (tree / "dangling.mkv").symlink_to("nowhere")
    os.mkfifo(tree / "pipe.mkv.tkm")

    frames = FramesBuilder(Tree.parse("shake256"))
    frames.frames("video/raw GRAY8 25x20", [noise(500)])
    frames.seal()
    for name in ("clip", "no.copy"):
        (tree / f"{name}.frames.tkm").write_text(frames.text)
    (tree / "clip.yuv").write_bytes(frames.content)
    (tree / "clip.h264").write_bytes(noise(500, 1))


def make_sets(tree):
    make_set(tree, 0)
    make_set(tree / "deep", 1, ["é 0.mp4", "sub/c1.mp4", "../up.mp4", "../../outside.mp4"])
    shutil.copytree(make_set(tree / "original", 2), tree / "copy")
    (make_set(tree / "no-manifest", 3) / "3.tks").unlink()
    (make_set(tree / "junk-manifest", 4) / "4.tks").write_text("[]\n")
    for path in make_set(tree / "no-part", 5).glob("c1.*"):
        path.unlink()
    move(make_set(tree / "moved", 6) / "c1.mp4", tree / "a" / "elsewhere.mp4")
    move(make_set(tree / "stand-in", 7, ["é 0.bin"]) / "é 0.bin", tree / "a" / "aside.mp4")
    (tree / "stand-in" / "é 0.bin").touch()
    save(sealed(), make_set(tree / "foreign", 8) / "c1.mp4")
    manifest_of(make_set(tree / "bare-part", 9) / "c1.mp4").unlink()


def test_findings_are_those_of_verify(cluster):
    tree = "-tr\udce9e/"
    make_single_files(Path(tree))
    make_sets(Path(tree))
    before = sorted(Path(tree).rglob("*"))
    status, reports = audit(*cluster, "--pending", "5", tree=tree)
    assert_same((status, reports), verify(tree=tree))
    assert {report["verdict"] for report in reports} == set(support.EXIT_STATUS)
    assert sorted(Path(tree).rglob("*")) == before


def test_ca_and_excerpt_are_those_of_verify(cluster, tmp_path_factory):
    authority, clip = Authority(tmp_path_factory.mktemp("authority")), sealed()
    shutil.copy(authority.ca, "root.pem")
    recordings(["unstamped"])
    treekeccak("stamp", "--request", "query", save(clip, "tree/clip.mkv"))
    Path("reply").write_bytes(authority.answer(Path("query").read_bytes()))
    treekeccak("stamp", "--reply", "reply", "tree/clip.mkv")
    clip.add_text(Path("tree/clip.mkv.tkm").read_text().splitlines()[-1])
    clip.add({"type": "excerpt", "critical": True, "header": 0, "first": 0, "last": 1})
    clip.content = clip.content[: 2 * SEGMENT_SIZE]
    save(clip, "tree/clip.mkv")
    assert verdicts(verify()[1]) == [("clip", "incomplete"), ("unstamped", "intact")]

    options = ["--ca", "root.pem", "--excerpt"]
    status, reports = audit(*cluster, *options)
    assert verdicts(reports) == [("clip", "intact"), ("unstamped", "modified")]
    assert_same((status, reports), verify(*options))


@pytest.mark.parametrize("options", ["--timeout 0", "--ca a.pem --ca b.pem"])
def test_bad_options_are_refused_before_any_work(options):
    done = run(argv(*options.split()))
    assert (done.returncode, os.listdir()) == (2, [])
    assert options.split()[0] in done.stderr.splitlines()[-1]


def test_unreadable_folder(cluster):
    recordings(["a", "locked/b"])
    Path("tree/locked").chmod(0)
    try:
        ours, theirs = audit(*cluster, prefix=AS_USER), verify(prefix=AS_USER)
    finally:
        Path("tree/locked").chmod(0o700)
    assert verdicts(ours[1]) == [("a", "intact"), ("locked", "unreadable")]
    for _, reports in ours, theirs:
        assert "Permission denied" in reports[0].pop("error")
    assert_same(ours, theirs)


def test_tree_without_recordings(cluster):
    Path("tree").mkdir()
    Path("tree/notes.txt").touch()
    assert_same(audit(*cluster), verify())


def test_command_that_breaks_off(cluster):
    recordings("abcde")
    whole = f"'{COMMAND}' \"$@\""
    command = wrapper(
        a=f"{whole}; kill -9 $$", b="exit 0", c="echo {; exit 0", d=f"{whole}; exit 3"
    )
    status, reports = audit(*cluster, command=command)
    assert status == 2
    assert verdicts(reports) == [*((name, "unreadable") for name in "abcd"), ("e", "intact")]


def test_command_that_hangs_is_killed_and_its_verdict_dropped(cluster):
    recordings("a")
    command = wrapper(a=f"echo $$ >pid; '{COMMAND}' \"$@\"; {HANG}")
    status, reports = audit(*cluster, "--timeout", "1", command=command)
    assert (status, verdicts(reports), take_calls()) == (2, [("a", "unreadable")], "a")
    assert reports[0]["error"] == f"Not checked: {command} was killed after 1 s"
    wait_until(lambda: not psutil.pid_exists(int(Path("pid").read_text())))


def test_command_that_outlives_its_kill_is_not_waited_for(monkeypatch):
    """As one does that is stuck in the kernel."""
    stuck = []
    monkeypatch.setattr(subprocess.Popen, "kill", lambda process: stuck.append(process))
    with pytest.raises(TimeoutError):
        runpy.run_path(str(SAMPLE.with_name("audit_task.py")))["run"](["sh", "-c", HANG], 0.01)
    (process,) = stuck
    assert process.poll() is None
    process.terminate()


def test_missing_command(cluster):
    recordings("ab")
    status, reports = audit(*cluster, command="./absent")
    assert (status, verdicts(reports)) == (2, [("a", "unreadable"), ("b", "unreadable")])


def test_worker_killed_midway():
    recordings("abcdefghijkl")
    save(unsealed(), "tree/f.mkv")
    command = wrapper(f="mkdir killed && kill -9 $PPID")
    status, reports = audit("--workers", "2", command=command)
    assert take_calls().count("f") == 2
    assert (status, len(reports)) == (3, 12)
    assert_same((status, reports), verify())


def test_task_that_kills_every_worker_on_a_private_cluster(monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    recordings("abc")
    os.mkfifo("gate")
    command = wrapper(a="mkdir first && cat gate; kill -9 $PPID")
    with started("--workers", "1", command=command) as driver:
        wait_until(Path("first").exists, driver)
        processes = [driver, *driver.children(recursive=True)]
        sockets = [each for process in processes for each in listening(process)]
        Path("gate").write_text("")
        assert driver.wait(TIMEOUT) == 2
    assert set(sockets) == {"127.0.0.1"}
    expected = [("a", "unreadable"), ("b", "intact"), ("c", "intact")]
    assert verdicts(json_lines(SUMMARY.read_text())) == expected


def listening(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        yield from (each.laddr.ip for each in process.connections() if each.status == "LISTEN")


@contextlib.contextmanager
def started(*options, **names):
    driver = psutil.Popen(argv(*options, **names), stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        yield driver
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(driver.pid, signal.SIGKILL)
        driver.wait()


def interrupt(*options, command):
    """Kills an audit while it waits for z.mkv, and returns what it checked."""
    os.mkfifo("gate")
    with started(*options, "--pending", "1", command=command) as driver:
        wait_until(Path("reached").exists, driver)
    Path("gate").write_text("")
    os.remove("gate")
    os.remove("reached")
    return take_calls()


def test_resuming(cluster):
    recordings([*"abcdefz", "zz"])  # --pending 1 holds zz back
    SUMMARY.write_text("the last audit")
    command = wrapper(d="mkdir failed && exit 9", z=WAIT)
    assert interrupt(*cluster, command=command) == "abcdefz"
    assert SUMMARY.read_text() == "the last audit"
    assert JOURNAL.read_text().count("\n") == 6

    JOURNAL.write_bytes(JOURNAL.read_bytes()[:-20])  # the line of f
    before = os.stat("tree/b.mkv")
    flip(Path("tree/b.mkv"), 0)
    os.utime("tree/b.mkv", ns=(before.st_atime_ns, before.st_mtime_ns))
    for path in Path("tree").glob("c.*"):
        path.unlink()
    recordings("g")

    assert_same(audit(*cluster, command=command), verify())
    assert take_calls() == "bdfgzzz"


def test_resuming_checks_again_only_what_ran_out_of_time(cluster):
    recordings("abcz")
    command = wrapper(b=f"mkdir hung && {HANG}", z=WAIT)
    assert interrupt(*cluster, "--timeout", "2", command=command) == "abcz"
    assert JOURNAL.read_text().count("Not checked") == 1

    assert_same(audit(*cluster, "--timeout", TIMEOUT, command=command), verify())
    assert take_calls() == "bz"


def test_resuming_with_other_trust(cluster):
    Path("keys").mkdir()
    for name in ("old", "new"):
        treekeccak("keygen", name)
    shutil.copy("old.pub", "keys/clinic.pub")
    recordings("az")
    treekeccak("seal", "--force", "--key", "old.pem", "tree/a.mkv", "tree/z.mkv")
    trust, command = ["--trust", "keys"], wrapper(z=WAIT)
    assert interrupt(*cluster, command=command) == "az"
    assert interrupt(*cluster, *trust, command=command) == "az"
    assert JOURNAL.read_text().count('"verdict": "intact"') == 2

    shutil.copy("new.pub", "keys/clinic.pub")
    status, reports = audit(*cluster, *trust, command=command)
    assert status != 0
    assert_same((status, reports), verify(*trust))


def test_one_audit_at_a_time(cluster):
    recordings("a")
    with JOURNAL.open("w") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        done = run(argv(*cluster))
    assert (done.returncode, SUMMARY.exists()) == (2, False)
    assert "Another audit" in done.stderr
