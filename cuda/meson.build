has_papers = false
cuda_dep = dependency('', required: false)
probe_dep = declare_dependency(include_directories: '.', sources: 'no-probe.c')

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', version: '>= 12', required: get_option('cuda'))
if not nvcc.found()
  subdir_done()
endif

# NVIDIA's installers and conda keep the toolkit beside nvcc, and Debian in the system's folders.
toolkit = import('fs').parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()) / '..'
cuda_library_dirs = []
cuda_include_dirs = []
foreach root : [toolkit, toolkit / 'targets' / host_machine.cpu_family() + '-linux']
  cuda_library_dirs += [root / 'lib64', root / 'lib']
  if import('fs').is_file(root / 'include' / 'cuda_runtime_api.h') and not cc.has_header('cuda_runtime_api.h')
    cuda_include_dirs += include_directories(root / 'include', is_system: true)
  endif
endforeach

cudart = cc.find_library('cudart_static', dirs: cuda_library_dirs, required: get_option('cuda'))
if not cudart.found()
  subdir_done()
endif

known_architectures = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
nvcc_args = ['-std=c++17', '-O3', '-lineinfo', '--threads', '0', '-Xfatbin', '-compress-all']
nvcc_args += ['-Xcompiler', '-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics,-Wall']
product_gpus = []
has_ptx = false
foreach architecture : get_option('gpus')
  if 'sm_' + architecture in known_architectures
    product_gpus += ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(architecture)]
    if not has_ptx
      product_gpus += ['-gencode', 'arch=compute_@0@,code=compute_@0@'.format(architecture)]
      has_ptx = true
    endif
  endif
endforeach
if get_option('werror')
  nvcc_args += ['--Werror', 'all-warnings', '-Xcompiler', '-Werror']
endif

# Meson's own CUDA support would make this a C++ project, and wants architectures that nvcc 13 has
# dropped.
kernels = custom_target(
  input: 'launch.cu',
  output: 'launch.o',
  depfile: 'launch.d',
  command: [nvcc, nvcc_args, product_gpus, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)

cuda_runtime_dep = declare_dependency(
  include_directories: cuda_include_dirs,
  dependencies: [
    cudart,
    cc.find_library('stdc++'),
    cc.find_library('rt', required: false),
    dependency('dl'),
    dependency('threads'),
  ],
)

cuda_dep = declare_dependency(
  include_directories: '.',
  dependencies: cuda_runtime_dep,
  link_whole: static_library(
    'tkcuda',
    'device.c',
    'engine.c',
    'gpu.c',
    'probe.c',
    'producer.c',
    'start.c',
    kernels,
    dependencies: [glib_dep, cuda_runtime_dep],
  ),
)
probe_dep = declare_dependency(include_directories: '.')

has_papers = get_option('papers').allowed()
if has_papers
  subdir('papers')
endif
