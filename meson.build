project(
  'treekeccak',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DTK_VERSION="@0@"'.format(meson.project_version()),
  '-DG_LOG_DOMAIN="TreeKeccak"',
  cc.get_supported_arguments(
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wundef',
    '-Wvla',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

# The plugin, the command and the library each carry their own copy of core/ and of the CUDA
# runtime. None of its symbols may meet those of the host program. The threads of the CPU pool live
# as long as the process, so their code must too.
private_link_args = cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete')

glib_dep = dependency('glib-2.0', version: '>= 2.70')
gst_version = '>= 1.20'
gst_deps = [
  dependency('gstreamer-1.0', version: gst_version),
  dependency('gstreamer-audio-1.0', version: gst_version),
  dependency('gstreamer-base-1.0', version: gst_version),
  dependency('gstreamer-video-1.0', version: gst_version),
]

subdir('cuda')
subdir('core')
subdir('gst-plugin')
subdir('tools')
subdir('data')
executable('bus-sample', 'samples/bus/hashes.c', dependencies: gst_deps[0])
has_papers = get_option('papers').require(cuda_dep.found()).allowed()
if has_papers
  subdir('cuda/papers')
endif
if get_option('tests').allowed()
  subdir('tests')
endif

summary('CUDA back end', cuda_dep.found(), bool_yn: true)
summary('Containers through FFmpeg', has_ffmpeg, bool_yn: true)
