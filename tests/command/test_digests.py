"""The tree hash, as `sum` gives it, on every back end and CPU kernel."""

import functools
import random
from pathlib import Path

import pytest
from reference.tree import DEFAULT_TREE, DEGREES, MAX_LEAVES, SPONGES, Tree
from support import info, noise, pattern, require_gpu, tree_vectors, treekeccak

KERNELS = ["portable", "avx2", "avx512"]


@pytest.fixture(params=[*(f"cpu-{kernel}" for kernel in KERNELS), "cuda"])
def backend_and_kernel(request):
    """(arguments, environment) that force one implementation."""
    name, _, kernel = request.param.partition("-")
    if not kernel:
        require_gpu()
    elif kernel not in info()["cpu"]["kernels"]:
        pytest.skip(f"this CPU lacks {kernel}")
    return ["--backend", name], {"TREEKECCAK_CPU_KERNEL": kernel} if kernel else {}


@pytest.fixture(scope="module")
def pattern_file(tmp_path_factory):
    """Gives the path of a file that holds pattern(length), and writes each only once."""
    folder = tmp_path_factory.mktemp("patterns")

    def find(length):
        path = folder / str(length)
        if not path.exists():
            path.write_bytes(pattern(length))
        return path

    yield find
    for path in folder.iterdir():
        path.unlink()


def digests(*arguments, **options):
    done = treekeccak("sum", *arguments, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return [line[:64] for line in done.stdout.splitlines()]


def random_case(seed):
    """A legal tree and lengths near its boundaries, small enough for the model's own Keccak."""
    rng = random.Random(seed)
    name = list(SPONGES)[seed % len(SPONGES)]
    rate, longest = SPONGES[name].rate, 600_000 if name == "shake256" else 12_000
    degree = rng.choice(DEGREES)
    height = rng.choice([1, 2, rng.randint(1, 18 // (degree.bit_length() - 1))])
    tree = Tree(name, height, degree, rate * rng.choice([1, 2, 3, rng.randint(4, 40)]))
    units = [rate, tree.block, tree.block * degree, tree.block * tree.leaves]
    near = [unit * rng.randint(1, 3) + rng.choice([-2, -1, 0, 1]) for unit in units]
    return tree, [length for length in near if length <= longest] + [rng.randrange(longest)]


def assert_equals_model(tree, lengths, arguments, env):
    messages = {f"message-{length}": noise(length, length) for length in lengths}
    for name, message in messages.items():
        Path(name).write_bytes(message)
    found = digests("--tree", tree.name, *arguments, *messages, env=env)
    assert found == [model_digest(tree, length) for length in dict.fromkeys(lengths)], tree.name


@functools.cache
def model_digest(tree, length):
    return tree.digest(noise(length, length))


@pytest.mark.parametrize("tree", tree_vectors())
def test_vectors(tree, backend_and_kernel, pattern_file):
    arguments, env = backend_and_kernel
    expected = tree_vectors()[tree]
    found = digests("--tree", tree, *arguments, *map(pattern_file, expected), env=env)
    assert dict(zip(expected, found, strict=True)) == expected


@pytest.mark.parametrize("seed", range(18))
def test_random_shapes_equal_the_model(seed, backend_and_kernel):
    arguments, env = backend_and_kernel
    assert_equals_model(*random_case(seed), [*arguments, "--threads", 1 + seed % 5], env)


@pytest.mark.parametrize(
    ("name", "lengths"),
    [
        ("shake256-h18-d2-b136", [0, 1, 300_000]),
        ("shake256-h9-d4-b136", [0, 137]),
        ("shake256-h6-d8-b136", [0, 10_000]),
        ("shake256-h1-d16-b65416", [65_415, 65_416 * 16, 65_416 * 33 + 1]),
        ("keccak576-h1-d2-b65536", [0, 65_537]),
        ("turboshake128-h4-d16-b65520", [0, 65_521]),
    ],
)
def test_extreme_shapes_equal_the_model(name, lengths, backend_and_kernel):
    assert_equals_model(Tree.parse(name), lengths, *backend_and_kernel)


def test_every_leaf_of_the_widest_tree(backend):
    lengths = [MAX_LEAVES * 136 + 1000]
    assert_equals_model(Tree.parse("shake256-h6-d8-b136"), lengths, ["--backend", backend], {})


@pytest.mark.parametrize("sponge", SPONGES)
def test_bare_sponge_name_means_the_default_shape(sponge):
    expected = tree_vectors()[Tree.parse(sponge).name][500_000]
    assert digests("--tree", sponge, stdin=pattern(500_000)) == [expected]


@pytest.mark.parametrize("threads", [1, 2, 3, 7, 64])
def test_thread_count_does_not_matter(threads, pattern_file):
    length = 17_825_793
    found = digests("--backend", "cpu", "--threads", threads, pattern_file(length))
    assert found == [tree_vectors()[DEFAULT_TREE.name][length]]


def test_a_pipe_gives_the_digest_of_a_file(backend):
    length = 35_656_071
    found = digests("--backend", backend, stdin=pattern(length))
    assert found == [tree_vectors()[DEFAULT_TREE.name][length]]


def test_trailing_zeros_change_the_digest():
    messages = [b"", b"\0", b"abc", b"abc\0"]
    found = [digests(stdin=message)[0] for message in messages]
    assert found == [DEFAULT_TREE.digest(message) for message in messages]
    assert len(set(found)) == len(messages)
