core_include = include_directories('.', 'include')
core_deps = [
  glib_dep,
  gio_dep,
  dependency('gio-unix-2.0'),
  dependency('libcrypto', version: '>= 3.0'),
  dependency('jansson', version: '>= 2.13'),
  dependency('threads'),
  dependency('dl'),
]

ffmpeg_deps = [
  dependency('libavformat', version: '>= 59.27', required: get_option('ffmpeg')),
  dependency('libavcodec', required: get_option('ffmpeg')),
  dependency('libavutil', required: get_option('ffmpeg')),
]
has_ffmpeg = ffmpeg_deps[0].found() and ffmpeg_deps[1].found() and ffmpeg_deps[2].found()

# Each kernel is built for its own instruction set, and is only called where the CPU has that.
kernel_args = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  kernel_args += {'avx2': ['-mavx2'], 'avx512': ['-mavx512f']}
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  kernel_args += {'neon': [], 'neon-sha3': ['-march=armv8.2-a+sha3']}
endif

# Under AddressSanitizer, marking the scope of each round's words would take most of a kernel's time.
unscoped = get_option('b_sanitize').contains('address') ? '-fno-sanitize-address-use-after-scope' : []

kernel_libraries = []
foreach name, args : kernel_args
  kernel_libraries += static_library(
    'tkkernel-' + name,
    'hash/kernels' / name + '.c',
    c_args: [args, unscoped],
    include_directories: core_include,
    dependencies: glib_dep,
    override_options: ['optimization=2'],
  )
endforeach

# All but the public API is one private library, which the plugin, the command and the public library share.
core_library = shared_library(
  'treekeccak-core',
  'base/digest.c',
  'base/draft.c',
  'base/error.c',
  'base/escape.c',
  'base/folder.c',
  'base/input.c',
  'base/lines.c',
  'base/names.c',
  'base/output.c',
  'base/pages.c',
  'base/period.c',
  'base/properties.c',
  'base/remarks.c',
  'base/source.c',
  'base/verdict.c',
  'base/words.c',
  'container/avi.c',
  'container/container.c',
  'container/demuxer.c',
  'container/flv.c',
  'container/matroska.c',
  'container/mp4.c',
  'container/structure.c',
  'container/ts.c',
  'container/walk/avi.c',
  'container/walk/elements.c',
  'container/walk/flv.c',
  'container/walk/ivf.c',
  'container/walk/matroska-blocks.c',
  'container/walk/matroska-elements.c',
  'container/walk/matroska-index.c',
  'container/walk/matroska-tracks.c',
  'container/walk/mp4-boxes.c',
  'container/walk/mp4-descriptions.c',
  'container/walk/mp4-fragments.c',
  'container/walk/mp4-samples.c',
  'container/walk/mp4-tracks.c',
  'container/walk/nut.c',
  'container/walk/ogg.c',
  'container/walk/ts-packets.c',
  'container/walk/ts-tables.c',
  'container/walk/walk.c',
  'container/walk/wav.c',
  'evidence/crypto.c',
  'evidence/key-file.c',
  'evidence/key.c',
  'evidence/timestamp.c',
  'evidence/trust.c',
  'frames/canon.c',
  'frames/formats.c',
  'frames/frame-list.c',
  'frames/headers.c',
  'frames/mark-maker.c',
  'frames/opaque.c',
  'frames/parameter-sets.c',
  'frames/pieces.c',
  'frames/recast.c',
  'frames/sound.c',
  'frames/spare.c',
  'frames/traits.c',
  'hash/backend-auto.c',
  'hash/backend-cpu.c',
  'hash/backend.c',
  'hash/crew.c',
  'hash/mapping.c',
  'hash/shape.c',
  'hash/sponges.c',
  'hash/team.c',
  'hash/tree.c',
  'hash/workers.c',
  'manifest/claims.c',
  'manifest/line.c',
  'manifest/manifest.c',
  'manifest/parser.c',
  'manifest/parts.c',
  'manifest/reader.c',
  'manifest/rules.c',
  'manifest/totals.c',
  'manifest/writer.c',
  'record/backup.c',
  'record/excerpt.c',
  'record/frame-sealer.c',
  'record/framer.c',
  'record/hasher.c',
  'record/queue.c',
  'record/recorder.c',
  'record/rewriter.c',
  'record/sealer.c',
  'record/segmenter.c',
  'record/set.c',
  'record/storing.c',
  'record/writer.c',
  'report/facts.c',
  'report/json.c',
  'report/span-words.c',
  'report/summary.c',
  'verify/audit.c',
  'verify/checker.c',
  'verify/file/compare.c',
  'verify/file/findings.c',
  'verify/file/resync.c',
  'verify/follow/arrival.c',
  'verify/follow/comparer.c',
  'verify/follow/follow-frames.c',
  'verify/follow/follow-samples.c',
  'verify/follow/follow-unlisted.c',
  'verify/follow/follower.c',
  'verify/follow/lead.c',
  'verify/follow/needed.c',
  'verify/follow/outcome.c',
  'verify/follow/segment-list.c',
  'verify/frames/clip.c',
  'verify/frames/compare.c',
  'verify/frames/container.c',
  'verify/frames/findings.c',
  'verify/frames/pairing.c',
  'verify/frames/runs.c',
  'verify/frames/stretches.c',
  'verify/frames/timing.c',
  'verify/gaps.c',
  'verify/judge.c',
  'verify/live/receiver.c',
  'verify/live/watcher.c',
  'verify/result.c',
  'verify/selection.c',
  'verify/set/candidates.c',
  'verify/set/compare.c',
  'verify/set/period.c',
  'verify/spans.c',
  'verify/weigh.c',
  'hash/kernels/kernel.c',
  cuda_dep.found() ? ['hash/backend-cuda.c', 'hash/copier.c'] : 'hash/backend-no-cuda.c',
  c_args: ['-DTK_HAS_FFMPEG=@0@'.format(has_ffmpeg.to_int()), '-fno-semantic-interposition'],
  include_directories: core_include,
  dependencies: [core_deps, cuda_dep],
  link_whole: kernel_libraries,
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions', '-Wl,--version-script=' + meson.current_source_dir() / 'core.map'],
  link_depends: 'core.map',
  install: true,
  install_dir: private_dir,
)
core_dep = declare_dependency(include_directories: core_include, dependencies: core_deps, link_with: core_library)

# FFmpeg's libraries take longer to load than most checks take in all, so they are in a module.
ffmpeg_module = []
if has_ffmpeg
  ffmpeg_module = shared_library(
    'ffmpeg',
    'container/ffmpeg/agreement.c',
    'container/ffmpeg/module.c',
    'container/ffmpeg/opaque.c',
    'container/ffmpeg/outside.c',
    'container/ffmpeg/pictures.c',
    'container/ffmpeg/remux.c',
    'container/ffmpeg/samples.c',
    'container/ffmpeg/showing.c',
    'container/ffmpeg/stream.c',
    'container/ffmpeg/traits.c',
    dependencies: [core_dep, ffmpeg_deps],
    gnu_symbol_visibility: 'hidden',
    name_prefix: '',
    install: true,
    install_dir: private_dir,
    install_rpath: '$ORIGIN',
  )
endif

api_headers = files('include/treekeccak-gio.h', 'include/treekeccak.h')
api_sources = files(
  'api/excerpt.c',
  'api/export.c',
  'api/files.c',
  'api/hasher.c',
  'api/processor.c',
  'api/report.c',
  'api/seal-all.c',
  'api/sealer.c',
  'api/verifier.c',
)
libtreekeccak = shared_library(
  'treekeccak',
  api_sources,
  'base/error.c',
  'base/verdict.c',
  dependencies: core_dep,
  link_args: private_link_args,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
  install_rpath: private_rpath['lib'],
)
libtreekeccak_dep = declare_dependency(include_directories: 'include', dependencies: [glib_dep, gio_dep], link_with: libtreekeccak)

install_headers(api_headers)
import('pkgconfig').generate(
  name: 'treekeccak',
  description: 'Seals and verifies tamper-evident recordings, with a Keccak tree hash on CUDA or the CPU',
  libraries: ['-L${libdir}', '-ltreekeccak'],
  requires: ['glib-2.0', 'gio-2.0'],
)

# The scanner runs a program against the library, which a sanitized or a foreign build does not allow.
introspection = get_option('introspection').disable_auto_if(meson.is_cross_build() or get_option('b_sanitize') != 'none')
has_introspection = dependency('gobject-introspection-1.0', required: introspection).found()
typelib = []
if has_introspection
  typelib = import('gnome').generate_gir(
    libtreekeccak,
    sources: [api_headers, api_sources],
    namespace: 'TreeKeccak',
    nsversion: '1.0',
    identifier_prefix: 'Tk',
    symbol_prefix: 'tk',
    header: 'treekeccak-gio.h',
    export_packages: 'treekeccak',
    includes: 'Gio-2.0',
    extra_args: '--quiet',
    fatal_warnings: get_option('werror'),
    install: true,
  )
endif
