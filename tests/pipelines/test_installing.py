"""What `meson install` puts in place."""

from launching import gst
from support import BUILD, gstreamer_env, run, tree_vectors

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
