test_env = environment(
  {
    'G_TEST_SRCDIR': meson.current_source_dir(),
    'G_DEBUG': 'fatal-warnings',
    'GST_PLUGIN_PATH': meson.project_build_root() / 'gst-plugin',
    'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
    'TREEKECCAK_BUILD': meson.project_build_root(),
    'CK_DEFAULT_TIMEOUT': '120',
  },
)

# The plugin of a sanitized build is loaded by programs that are not.
if get_option('b_sanitize').contains('address')
  runtime = cc.get_id() == 'clang' ? 'libclang_rt.asan-@0@.so'.format(host_machine.cpu_family()) : 'libasan.so'
  test_env.set('TREEKECCAK_PRELOAD', run_command(cc, '-print-file-name=' + runtime, check: true).stdout().strip())
  test_env.set('LSAN_OPTIONS', 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'leaks.txt')
  test_env.set('G_SLICE', 'always-malloc')
  test_env.set('GST_REGISTRY_FORK', 'no')
endif

# The linker can put a stand-in for the GPU only into a copy of its own.
failing_core_dep = declare_dependency(
  include_directories: core_include,
  dependencies: [core_deps, cuda_dep],
  link_with: [kernel_libraries, static_library('tkcore-copy', objects: core_library.extract_all_objects(recursive: false))],
  link_args: '-Wl,--wrap=tk_backend_cuda_new,--wrap=tk_backend_cuda_start,--wrap=tk_backend_cuda_has_started',
)

tsan_glib = get_option('b_sanitize').contains('thread') ? ['gst-plugin/tsan-glib.c'] : []

core_tests = {
  'core/api/test-api': [libtreekeccak_dep],
  'core/api/test-objects': [libtreekeccak_dep],
  'core/hash/test-backends': [core_dep, probe_dep],
  'core/hash/test-failover': [failing_core_dep],
  'core/hash/test-kernels': [core_dep],
  'core/hash/test-mapping': [core_dep],
  'core/hash/test-shape': [core_dep],
  'core/report/test-span-words': [core_dep],
  'core/verify/test-gaps': [core_dep],
  'core/verify/test-watcher': [core_dep],
}
# These have a CUDA runtime of their own, as another library in the process would.
if cuda_dep.found()
  core_tests += {
    'core/hash/test-engine': [core_dep, probe_dep, cuda_runtime_dep],
    'core/hash/test-producer': [core_dep, probe_dep, cuda_runtime_dep],
  }
endif
if has_papers
  core_tests += {'papers/test-papers': [papers_dep]}
endif
foreach path, deps : core_tests
  name = path.split('/')[-1]
  program = executable(name, path + '.c', tsan_glib, dependencies: deps, export_dynamic: tsan_glib != [])
  test(name.substring(5), program, env: test_env, protocol: 'tap', suite: 'core', timeout: 600)
endforeach

# A sanitized test scans the plugins in its own process, so it is shown only those that it needs.
# Others leak or misuse locks, and with all of their names GLib outgrows a table that it never frees.
element_env = test_env
if get_option('b_sanitize') != 'none'
  few_plugins = meson.current_build_dir() / 'plugins'
  run_command('mkdir', '-p', few_plugins, check: true)
  foreach name : ['audiotestsrc', 'coreelements', 'matroska', 'videotestsrc']
    installed = gst_deps[0].get_variable('pluginsdir') / 'libgst' + name + '.so'
    run_command('ln', '-sf', installed, few_plugins, check: true)
  endforeach
  element_env.set('GST_PLUGIN_SYSTEM_PATH_1_0', few_plugins)
  element_env.set('GST_REGISTRY_1_0', meson.current_build_dir() / 'small-registry.bin')
endif

check_dep = dependency('gstreamer-check-1.0', version: gst_version, required: get_option('tests'))
if check_dep.found()
  foreach name : ['filesink', 'filter', 'frames', 'gpu-failure', 'names', 'pinning', 'sink', 'states', 'stress']
    program = executable(
      'test-' + name,
      'gst-plugin' / 'test-' + name + '.c',
      'gst-plugin/rig.c',
      tsan_glib,
      dependencies: [core_dep, libtreekeccak_dep, gst_deps, check_dep],
      export_dynamic: true,
    )
    test(name, program, env: element_env, depends: plugin, suite: 'element', timeout: 600)
  endforeach
endif

subdir('fuzz')

fault_shim = shared_module('fault-shim', 'faults/shim.c', name_prefix: '')
p11_kit = dependency('p11-kit-1', required: false)
stand_ins = []
foreach path : ['command/cut-on-read', 'evidence/wrong-clock'] + (p11_kit.found() ? ['evidence/poor-token'] : [])
  stand_ins += shared_module(
    path.split('/')[-1],
    path + '.c',
    dependencies: [dependency('dl'), p11_kit.partial_dependency(compile_args: true)],
    name_prefix: '',
    override_options: ['b_sanitize=none'],
  )
endforeach

# The first python3 on the path may be a private one without pytest.
pytest = find_program('pytest-3', 'pytest', required: get_option('tests'))
if pytest.found()
  # With pytest-xdist, more workers than cores fill the time in which tests wait for live sources.
  workers = []
  if run_command(pytest, '--help', check: true).stdout().contains('--numprocesses')
    workers = ['--numprocesses', '4', '--dist', 'loadfile']
  endif
  test(
    'python',
    pytest,
    args: ['-q', '-rfEs', '-p', 'no:cacheprovider', workers, meson.current_source_dir()],
    env: test_env,
    depends: [plugin, command, libtreekeccak, ffmpeg_module, curl_module, typelib, fault_shim, stand_ins, web_page],
    suite: 'python',
    priority: 1,
    timeout: 1800,
  )
endif
