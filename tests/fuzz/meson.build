# The sources that each target needs beyond core/, and its dependencies.
fuzz_targets = {
  'call': [[], []],
  'canon': [[], []],
  'container': [files('../../gst-plugin/container.c', '../../gst-plugin/transport-stream.c'), gst_deps],
  'manifest': [[], []],
  'sum-list': [files('../../tools/sum-list.c'), []],
  'text': [files('../../tools/escape.c', '../../tools/json-lines.c', '../../tools/text.c'), []],
}

foreach name, needs : fuzz_targets
  target = declare_dependency(
    sources: [name + '.c', 'target.c', needs[0]],
    include_directories: include_directories('../../gst-plugin', '../../tools'),
    dependencies: [core_dep, needs[1]],
  )
  test(
    'replay-' + name,
    executable('replay-' + name, 'replay.c', dependencies: target),
    args: meson.current_source_dir() / 'cases' / name,
    env: test_env,
    protocol: 'tap',
    suite: 'fuzz',
  )

  # As run.sh sets a build up.
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz-' + name, dependencies: target, link_args: '-fsanitize=fuzzer')
  endif
endforeach
