style = custom_target(
  input: 'report/style.css',
  output: 'style.inc',
  command: [find_program('report/embed.py'), '@INPUT@'],
  capture: true,
)

# What the command, the benchmarks and the papers' command share.
tools_dep = declare_dependency(
  include_directories: '.',
  dependencies: core_dep,
  link_with: static_library('tktools', 'bench/measure.c', 'process/json-lines.c', dependencies: core_dep),
)

command = executable(
  'treekeccak',
  'command/authority.c',
  'command/bench.c',
  'command/check-options.c',
  'command/command.c',
  'command/disclose.c',
  'command/embed.c',
  'command/excerpt.c',
  'command/export.c',
  'command/file-hasher.c',
  'command/info.c',
  'command/inspect.c',
  'command/keygen.c',
  'command/main.c',
  'command/retire.c',
  'command/seal.c',
  'command/spelling.c',
  'command/stamp.c',
  'command/sum-list.c',
  'command/sum.c',
  'command/verify.c',
  'process/interrupt.c',
  'process/memory-limit.c',
  'process/progress.c',
  'process/terminal.c',
  'report/headline.c',
  'report/page.c',
  'report/print.c',
  'report/thumbnail.c',
  'report/timeline.c',
  style,
  dependencies: [libtreekeccak_dep, tools_dep, probe_dep, dependency('libssl')],
  install: true,
  install_rpath: private_rpath['bin'] + ':' + private_rpath['bin'] / '..',
)
subdir('command/manual')

web_page = []
subdir('web')

executable('element-bench', 'bench/element.c', 'bench/stream.c', dependencies: [tools_dep, probe_dep, gst_deps])
executable('crowd-bench', 'bench/crowd.c', dependencies: gst_deps)
executable('filter-bench', 'bench/filter.c', dependencies: [tools_dep, gst_deps])
if host_machine.cpu_family() == 'x86_64'
  shared_module('hide-avx512', 'bench/hide-avx512.c', name_prefix: '')
endif

if has_papers
  subdir('papers')
endif
