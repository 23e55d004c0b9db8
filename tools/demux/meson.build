# FFmpeg's libraries take longer to load than most checks take in all, so they are in a module.
ffmpeg_deps = [
  dependency('libavformat', version: '>= 59.27', required: get_option('ffmpeg')),
  dependency('libavcodec', required: get_option('ffmpeg')),
  dependency('libavutil', required: get_option('ffmpeg')),
]
has_ffmpeg = ffmpeg_deps[0].found() and ffmpeg_deps[1].found() and ffmpeg_deps[2].found()
module_dir = get_option('libdir') / 'treekeccak'

demux_module = []
if has_ffmpeg
  demux_module = shared_library(
    'ffmpeg',
    'container.c',
    'edit-lists.c',
    'pictures.c',
    'showing.c',
    'stream.c',
    dependencies: [core_dep, ffmpeg_deps],
    link_args: private_link_args,
    gnu_symbol_visibility: 'hidden',
    name_prefix: '',
    install: true,
    install_dir: module_dir,
  )
endif
