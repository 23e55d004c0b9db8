foreach name : ['call', 'canon', 'carrier', 'container', 'manifest', 'playlist', 'structure', 'sum-list', 'text']
  target = declare_dependency(
    sources: [name + '.c', 'target.c', name == 'sum-list' ? '../../tools/command/sum-list.c' : []],
    dependencies: tools_dep,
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
