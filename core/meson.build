core_include = include_directories('.')
core_deps = [
  glib_dep,
  dependency('libcrypto', version: '>= 3.0'),
  dependency('jansson', version: '>= 2.13'),
  dependency('threads'),
]

# Each kernel is built for its own instruction set, and is only called where the CPU has that.
kernel_args = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  kernel_args += {'avx2': ['-mavx2'], 'avx512': ['-mavx512f']}
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  kernel_args += {'neon': [], 'neon-sha3': ['-march=armv8.2-a+sha3']}
endif

kernel_libraries = []
foreach name, args : kernel_args
  kernel_libraries += static_library(
    'tkkernel-' + name,
    'kernels' / name + '.c',
    c_args: args,
    dependencies: glib_dep,
    gnu_symbol_visibility: 'hidden',
    override_options: ['optimization=2'],
  )
endforeach

core_library = static_library(
  'tkcore',
  'digest.c',
  'draft.c',
  'error.c',
  'input.c',
  'lines.c',
  'mapping.c',
  'output.c',
  'table-keys.c',
  'tally.c',
  'evidence/crypto.c',
  'evidence/key.c',
  'evidence/key-file.c',
  'evidence/timestamp.c',
  'evidence/trust.c',
  'follow/arrival.c',
  'follow/comparer.c',
  'follow/follow-frames.c',
  'follow/follow-samples.c',
  'follow/follower.c',
  'follow/listing.c',
  'frames/canon.c',
  'frames/marker.c',
  'frames/opaque.c',
  'frames/parameter-sets.c',
  'frames/pieces.c',
  'frames/sound.c',
  'hash/backend.c',
  'hash/backend-cpu.c',
  cuda_dep.found() ? ['hash/backend-cuda.c', 'hash/copier.c'] : 'hash/backend-no-cuda.c',
  'hash/pages.c',
  'hash/shape.c',
  'hash/source.c',
  'hash/sponges.c',
  'hash/tree.c',
  'hash/workers.c',
  'kernels/kernel.c',
  'live/record-file.c',
  'live/record-stream.c',
  'live/watcher.c',
  'manifest/attestations.c',
  'manifest/fields.c',
  'manifest/formats.c',
  'manifest/ledger.c',
  'manifest/manifest.c',
  'manifest/membership.c',
  'manifest/names.c',
  'manifest/parser.c',
  'manifest/parts.c',
  'manifest/reader.c',
  'manifest/records.c',
  'manifest/roster.c',
  'manifest/rules.c',
  'manifest/segment-lines.c',
  'manifest/tracks.c',
  'record/failover.c',
  'record/frame-sealer.c',
  'record/framer.c',
  'record/queue.c',
  'record/recorder.c',
  'record/rewriter.c',
  'record/sealer.c',
  'record/segmenter.c',
  'record/set.c',
  'record/writer.c',
  'verify/bearing.c',
  'verify/candidates.c',
  'verify/checker.c',
  'verify/clip.c',
  'verify/compare.c',
  'verify/container-check.c',
  'verify/gaps.c',
  'verify/report.c',
  'verify/resync.c',
  'verify/selection.c',
  'verify/set-checker.c',
  'verify/set-span.c',
  'verify/survey.c',
  'verify/survey-spans.c',
  'verify/timing.c',
  'verify/verdict.c',
  dependencies: [core_deps, cuda_dep],
  link_with: kernel_libraries,
  gnu_symbol_visibility: 'hidden',
)

core_dep = declare_dependency(
  include_directories: core_include,
  dependencies: core_deps,
  link_with: core_library,
)

libtreekeccak = shared_library(
  'treekeccak',
  'treekeccak.c',
  objects: core_library.extract_objects('error.c'),
  dependencies: core_dep,
  link_args: private_link_args,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
libtreekeccak_dep = declare_dependency(
  include_directories: core_include,
  dependencies: glib_dep,
  link_with: libtreekeccak,
)

install_headers('treekeccak.h')
import('pkgconfig').generate(
  name: 'treekeccak',
  description: 'The leaf-interleaved Keccak tree hash, on CUDA or on CPU vector kernels',
  libraries: ['-L${libdir}', '-ltreekeccak'],
  requires: 'glib-2.0',
)
