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
    '-Wno-unused-parameter',
  ),
  language: 'c',
)

# No symbol of the CUDA runtime may meet those of the host program. The threads of the CPU pool live
# as long as the process, so their code must too.
private_link_args = cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete')

# Where core/ is installed. Its users find it by a relative path, so that an installation can be moved.
private_dir = get_option('libdir') / 'treekeccak'
private_rpath = {}
foreach user, folder : {'bin': get_option('bindir'), 'lib': get_option('libdir')}
  prefix = get_option('prefix')
  way = run_command('realpath', '-ms', '--relative-to', prefix / folder, prefix / private_dir, check: true)
  private_rpath += {user: '$ORIGIN' / way.stdout().strip()}
endforeach

glib_dep = dependency('glib-2.0', version: '>= 2.70')
gio_dep = dependency('gio-2.0')
gst_version = '>= 1.20'
gst_deps = [
  dependency('gstreamer-1.0', version: gst_version),
  dependency('gstreamer-allocators-1.0', version: gst_version),
  dependency('gstreamer-audio-1.0', version: gst_version),
  dependency('gstreamer-base-1.0', version: gst_version),
  dependency('gstreamer-video-1.0', version: gst_version),
]

subdir('cuda')
get_option('papers').require(cuda_dep.found(), error_message: 'it needs CUDA')
subdir('core')
subdir('gst-plugin')
subdir('tools')

executable('bus-sample', 'samples/bus/hashes.c', dependencies: gst_deps[0])
if get_option('tests').allowed()
  subdir('tests')
endif

summary('CUDA back end', cuda_dep.found(), bool_yn: true)
summary('Containers through FFmpeg', has_ffmpeg, bool_yn: true)
summary('URLs through libcurl', curl_dep.found(), bool_yn: true)
summary('Introspection', has_introspection, bool_yn: true)
