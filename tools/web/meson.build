wasm_compiler = find_program('clang', required: get_option('web'), native: true)
wasm_linker = find_program('wasm-ld', required: get_option('web'), native: true)

if wasm_compiler.found() and wasm_linker.found()
  wasm = custom_target(
    input: 'tree.c',
    output: 'tree.wasm',
    command: [
      wasm_compiler,
      ['--target=wasm32', '-O2', '-msimd128', '-mbulk-memory', '-ffreestanding', '-nostdlib'],
      ['-Wall', '-Wextra', '-Wno-missing-field-initializers', '-fvisibility=hidden'],
      ['-Wl,--no-entry,--export-dynamic,--strip-all', '-o', '@OUTPUT@', '@INPUT@'],
    ],
  )
  web_page = custom_target(
    input: wasm,
    output: 'treekeccak-verify.html',
    command: [find_program('build.py'), '@INPUT@', meson.project_version()],
    depend_files: files(
      'bytes.js',
      'carrier.js',
      'check.js',
      'fields.js',
      'hashing.js',
      'json.js',
      'keccak.js',
      'keys.js',
      'main.js',
      'manifest.js',
      'page.css',
      'page.html',
      'values.js',
      'view.js',
      'words.js',
      'worker.js',
    ),
    capture: true,
    install: true,
    install_dir: get_option('datadir') / 'treekeccak',
  )
endif
