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

papers_kernels_dep = declare_dependency(
  include_directories: ['.', '..'],
  dependencies: [cuda_runtime_dep, cc.find_library('cudadevrt', dirs: cuda_library_dirs)],
  link_with: static_library('tkpaperskernels', '../device.c', papers_kernels, papers_link, dependencies: [glib_dep, cuda_runtime_dep]),
)
