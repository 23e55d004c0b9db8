"""What `meson install` puts in place."""

from launching import gst
from support import BUILD, TESTS, gstreamer_env, run, tree_vectors


def test_install_brings_the_plugin_the_command_and_the_library(tmp_path):
    root = tmp_path / "root"
    assert run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root]).returncode == 0
    [plugin], [library], [header], [command] = (
        list(root.rglob(name))
        for name in ("libgsttreekeccak.so", "libtreekeccak.so", "treekeccak.h", "bin/treekeccak")
    )
    digest = tree_vectors()["shake256-h6-d4-b4352"][1]

    assert run([command, "sum"], stdin=b"\0").stdout == f"{digest}  -\n"
    env = {"GST_PLUGIN_PATH": str(plugin.parent), "GST_REGISTRY": str(tmp_path / "registry")}
    assert str(plugin) in gst("inspect", "treekeccaksink", env=env).stdout

    glib = run(["pkg-config", "--cflags", "glib-2.0"]).stdout.split()
    flags = [*glib, f"-I{header.parent}", library, f"-Wl,-rpath,{library.parent}"]
    assert run(["cc", TESTS / "core" / "api" / "installed-sum.c", *flags]).returncode == 0
    assert run(["./a.out"], stdin=b"\0", env=gstreamer_env()).stdout == f"{digest}  -\n"
