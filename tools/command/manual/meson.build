# The page takes the commands and their options from the command itself. A build that cannot count
# on running that gets a page which refers to --help for them.
runs_command = not meson.is_cross_build() and get_option('b_sanitize') == 'none'

custom_target(
  input: 'treekeccak.1.in',
  output: 'treekeccak.1',
  command: [find_program('man-page.py'), '@INPUT@', meson.project_version(), runs_command ? command : []],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
  install_tag: 'man',
)

install_data(
  'completion.bash',
  rename: 'treekeccak',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
