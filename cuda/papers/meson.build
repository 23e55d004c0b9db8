# Its many kernels take too long to build for every GPU.
papers_gpu = ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(get_option('papers-gpu'))]

papers_kernels = []
foreach name : ['lee-launch', 'sevestre-launch']
  papers_kernels += custom_target(
    input: name + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, nvcc_args, papers_gpu, '-MD', '-MF', '@DEPFILE@', '-dc', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

# Dynamic parallelism needs device code that is linked.
papers_link = custom_target(
  input: papers_kernels,
  output: 'device-link.o',
  command: [nvcc, papers_gpu, '-Xcompiler', '-fPIC', '-dlink', '@INPUT@', '-lcudadevrt', '-o', '@OUTPUT@'],
)

papers_deps = [core_dep, cuda_dep, cc.find_library('cudadevrt', dirs: cuda_library_dirs)]
papers_dep = declare_dependency(
  include_directories: '.',
  dependencies: papers_deps,
  link_with: static_library(
    'tkpapers',
    'envelope.c',
    'host.c',
    'lee.c',
    'sevestre.c',
    'sevestre-cpu.c',
    papers_kernels,
    papers_link,
    dependencies: papers_deps,
  ),
)

papers = executable(
  'treekeccak-papers',
  'cli.c',
  'experiments.c',
  'lee-command.c',
  'lee-experiments.c',
  'main.c',
  'reproduce-command.c',
  'sevestre-commands.c',
  'sevestre-experiments.c',
  files('../../tools/escape.c', '../../tools/json-lines.c', '../../tools/measure.c', '../../tools/text.c'),
  include_directories: '../../tools',
  dependencies: papers_dep,
)
