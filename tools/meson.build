subdir('demux')

style = custom_target(
  input: 'html/style.css',
  output: 'style.inc',
  command: [find_program('html/embed.py'), '@INPUT@'],
  capture: true,
)

command = executable(
  'treekeccak',
  'audit.c',
  'authority.c',
  'bench.c',
  'check-options.c',
  'command.c',
  'demuxing.c',
  'escape.c',
  'excerpt.c',
  'excerpt-plan.c',
  'facts.c',
  'file-hasher.c',
  'folder.c',
  'html/page.c',
  'html/thumbnail.c',
  'html/timeline.c',
  'info.c',
  'inspect.c',
  'interrupt.c',
  'json-lines.c',
  'keygen.c',
  'main.c',
  'measure.c',
  'memory-limit.c',
  'print-json.c',
  'print-text.c',
  'progress.c',
  'seal.c',
  'stamp.c',
  'sum.c',
  'sum-list.c',
  'terminal.c',
  'text.c',
  'verify.c',
  'wording.c',
  'wording-frames.c',
  'wording-spans.c',
  style,
  c_args: [
    '-DTK_HAS_FFMPEG=@0@'.format(has_ffmpeg.to_int()),
    '-DTK_MODULE_DIR="@0@"'.format(get_option('prefix') / module_dir),
  ],
  dependencies: [core_dep, probe_dep, dependency('dl'), dependency('libssl')],
  install: true,
)

executable(
  'element-bench',
  'bench/element.c',
  'bench/stream.c',
  'json-lines.c',
  'measure.c',
  dependencies: [core_dep, gst_deps],
)
executable('filter-bench', 'bench/filter.c', 'json-lines.c', 'measure.c', dependencies: [core_dep, gst_deps])
if host_machine.cpu_family() == 'x86_64'
  shared_module('hide-avx512', 'bench/hide-avx512.c', name_prefix: '')
endif
