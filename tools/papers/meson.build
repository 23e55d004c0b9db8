papers_dep = declare_dependency(
  include_directories: '.',
  dependencies: [tools_dep, papers_kernels_dep],
  link_with: static_library(
    'tkpapers',
    'envelope.c',
    'host.c',
    'lee.c',
    'sevestre.c',
    'sevestre-cpu.c',
    dependencies: [tools_dep, papers_kernels_dep],
  ),
)

papers = executable(
  'treekeccak-papers',
  'cli.c',
  'experiments.c',
  'lee-command.c',
  'lee-experiments.c',
  'sevestre-commands.c',
  'sevestre-experiments.c',
  dependencies: papers_dep,
)
