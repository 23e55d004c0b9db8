"""Help, --quiet, and bad input: a sentence that names the cause, and no file touched."""

import re
from pathlib import Path

import pytest
from support import (
    COMMAND,
    ILLEGAL_TREES,
    NO_GPU,
    VECTORS,
    flip,
    need_program,
    run,
    save,
    sealed,
    snapshot,
    treekeccak,
    verify,
)

COMMANDS = [
    "verify",
    "seal",
    "inspect",
    "keygen",
    "stamp",
    "embed",
    "extract",
    "excerpt",
    "redact",
    "retire",
    "disclose",
    "export",
    "sum",
    "info",
    "bench",
]
FILE = "consult.mkv"


def assert_refused(arguments, cause, env=None):
    save(sealed(), FILE)
    before = snapshot()
    done = treekeccak(*arguments, env=env)
    assert done.returncode == 2, done
    assert cause in done.stderr
    assert done.stdout.splitlines()[:1] in ([], [f"{FILE}: UNREADABLE"])
    assert snapshot() == before


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_has_examples(command):
    done = treekeccak(*command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert " ".join(["treekeccak", *command]) in done.stdout.partition("Examples:")[2]


def test_help_as_a_command():
    assert treekeccak("help", "seal").stdout == treekeccak("seal", "--help").stdout
    assert treekeccak("help", "help").stdout == treekeccak("--help").stdout


def test_help_lists_every_command():
    assert re.findall(r"(?m)^  (\w+)  +[A-Z]", treekeccak("--help").stdout) == COMMANDS


@pytest.mark.parametrize("arguments", [[], ["verify"], ["seal"]], ids=str)
def test_missing_arguments(arguments):
    done = treekeccak(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "treekeccak" in done.stderr


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("frobnicate", "frobnicate"),
        *((f"{name} --frobnicate FILE", "--frobnicate") for name in COMMANDS),
        ("sum --backend quantum FILE", "quantum"),
        ("sum --threads many FILE", "many"),
        ("sum --threads -1 FILE", "--threads"),
        ("verify --expect 1234 FILE", "--expect"),
        (f"verify --expect {'z' * 64} FILE", "--expect"),
        *(
            (f"verify --from {time} FILE", f'"{time}"')
            for time in ("soon", "-1", "1:2:3:4", "1:", "nan")
        ),
        ("verify --to 1:75 FILE", "1:75"),
        ("verify --from 4 --to 2 FILE", "--from"),
        *((f"verify --segments {part} FILE", f'"{part}"') for part in ("x", "3-1", "1-2-3", "1.5")),
        *(
            (f"seal --force --segment-size {size} FILE", f'"{size}"')
            for size in ("0", "-5", "2G", "1073741825", "5X", "18014398509481985K")
        ),
        ("seal --force --key absent.pem FILE", "absent.pem"),
        ("seal --force --key FILE FILE", FILE),
    ],
)
def test_bad_argument(call, cause):
    assert_refused(call.replace("FILE", FILE).split(), cause)


@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_takes_a_second_value_in_silence(command):
    help_text = treekeccak(command, "--help").stdout
    options = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)=", help_text)
    assert bool(options) == (command != "info")
    repeatable = re.findall(r"(?m)^  (--[\w-]+)=.*may be repeated", help_text)
    for option in set(options) - {*repeatable, "--reason"}:
        done = treekeccak(command, option, "1", f"{option}=2", FILE)
        assert (done.returncode, f"{option} takes one value" in done.stderr) == (2, True), done


def test_short_and_long_spellings_are_one_option():
    assert_refused(
        ["excerpt", "--to=1", "-o", "a.mkv", "--output=b.mkv", FILE], "--output takes one"
    )


def test_what_may_be_repeated():
    save(sealed(), "--to=3")
    assert verify("--json", "--to", "2", "--to=2", "--", "--to=3")["verdict"] == "intact"


@pytest.mark.parametrize("command", [["sum"], ["seal", "--force"]], ids=lambda words: words[0])
@pytest.mark.parametrize("tree", ILLEGAL_TREES)
def test_illegal_tree(command, tree):
    assert_refused([*command, "--tree", tree, FILE], tree)


@pytest.mark.parametrize("command", ["sum", "seal --force", "verify"])
def test_gpu_demanded_where_there_is_none(command):
    assert_refused([*command.split(), "--backend", "cuda", FILE], "CUDA", NO_GPU)


def test_auto_needs_no_gpu():
    assert treekeccak("verify", "--backend", "auto", save(sealed()), env=NO_GPU).returncode == 0


def test_a_public_key_cannot_sign():
    assert_refused(["seal", "--force", "--key", VECTORS / "pattern.pub", FILE], "pattern.pub")


@pytest.mark.parametrize(
    "kind",
    ["ED448", "EC -pkeyopt ec_paramgen_curve:P-521", "ED25519 -aes256 -pass pass:secret"],
    ids=["ed448", "p-521", "encrypted"],
)
def test_unusable_key(kind):
    need_program("openssl")
    assert run(["openssl", "genpkey", "-algorithm", *kind.split(), "-out", "k.pem"]).returncode == 0
    assert_refused(["seal", "--force", "--key", "k.pem", FILE], "k.pem")


def test_manifest_that_cannot_be_written():
    Path("clip").write_text("clip")
    Path("clip.tkm").mkdir()
    assert_refused(["seal", "--force", "clip"], "clip.tkm")


def test_a_folder_cannot_be_sealed():
    Path("folder").mkdir()
    assert_refused(["seal", "folder"], "folder")


@pytest.mark.parametrize("command", ["sum", "verify"])
def test_output_that_cannot_be_written_is_an_error(command):
    done = run(["sh", "-c", '"$@" > /dev/full', "sh", COMMAND, command, save(sealed())])
    assert done.returncode == 2


def test_unknown_kernel():
    assert_refused(["sum", "--backend", "cpu", FILE], "sse9", {"TREEKECCAK_CPU_KERNEL": "sse9"})


def test_quiet_leaves_only_what_is_wrong():
    Path("good").write_text("good")
    Path("bad").write_text("bad")
    Path("sums").write_text(treekeccak("sum", "--quiet", "good", "bad").stdout)
    done = treekeccak("seal", "-q", "good", "bad")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    flip(Path("bad"), 1)

    done = treekeccak("verify", "--quiet", "good", "bad")
    assert (done.returncode, done.stdout) == (1, treekeccak("verify", "bad").stdout)
    assert verify("good", "--quiet")["verdict"] == "intact"
    done = treekeccak("sum", "--quiet", "--check", "sums")
    assert (done.returncode, done.stdout) == (1, "bad: FAILED\n")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "verify") for typed in ("verfiy", "verif", "Verify", "varifi", "--verify")),
        ("sael", "seal"),
        ("sums", "sum"),
        ("exerpt", "excerpt"),
        ("consult.mp4", "verify consult.mp4"),
        *((typed, None) for typed in ("frobnicate", "ls", "", "s" * 100_000)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_suggests_the_command_that_was_meant(typed, meant):
    Path("consult.mp4").touch()
    done = treekeccak(typed)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.findall(r'Did you mean "(.*)"', done.stderr) == ([meant] if meant else [])
