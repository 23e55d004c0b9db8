plugin = shared_library(
  'gsttreekeccak',
  'container.c',
  'gsttreekeccaksink.c',
  'messages.c',
  'plugin.c',
  'progress.c',
  'settings.c',
  dependencies: [core_dep, gst_deps],
  link_args: private_link_args,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
)
