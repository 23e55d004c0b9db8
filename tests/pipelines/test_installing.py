"""The ways in that the README gives: the demo, and `meson install`."""

import re

from launching import gst
from support import BUILD, TESTS, gstreamer_env, run, tree_vectors

PROGRAM = """
#include <stdio.h>
#include <treekeccak.h>

int main (void)
{
  guint8 digest[TK_DIGEST_SIZE];

  if (!tk_hash (NULL, TK_BACKEND_AUTO, 0, "", 1, digest, NULL))
    return 1;
  for (int i = 0; i < TK_DIGEST_SIZE; i++)
    printf ("%02x", digest[i]);
  return 0;
}
"""


def test_demo_shows_the_damage():
    env = gstreamer_env() | {"TREEKECCAK_BUILD": str(BUILD)}
    done = run([TESTS.parent / "samples" / "demo.sh"], env=env)
    assert done.returncode == 0, done.stderr
    assert "consult.mkv: INTACT  all 6 segments are intact, 0:00.0 to 0:10.0" in done.stdout
    assert re.search(r"edited.mkv: MODIFIED .* to 0:06.0 differs \(segment 3\)", done.stdout)


def test_install_brings_the_plugin_the_command_and_the_library(tmp_path):
    root = tmp_path / "root"
    assert run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root]).returncode == 0
    [plugin], [library], [header], [command] = (
        list(root.rglob(name))
        for name in ("libgsttreekeccak.so", "libtreekeccak.so", "*.h", "bin/treekeccak")
    )
    digest = tree_vectors()["shake256-h6-d4-b4352"][1]

    assert run([command, "sum"], stdin=b"\0").stdout == f"{digest}  -\n"
    env = {"GST_PLUGIN_PATH": str(plugin.parent), "GST_REGISTRY": str(tmp_path / "registry")}
    assert str(plugin) in gst("inspect", "treekeccaksink", env=env).stdout

    glib = run(["pkg-config", "--cflags", "glib-2.0"]).stdout.split()
    flags = [*glib, f"-I{header.parent}", library, f"-Wl,-rpath,{library.parent}"]
    assert run(["cc", "-x", "c", "-", "-x", "none", *flags], stdin=PROGRAM.encode()).returncode == 0
    assert run(["./a.out"], env=gstreamer_env()).stdout == digest
