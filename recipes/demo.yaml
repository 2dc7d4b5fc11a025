format: 1
description: A tiny project that needs no network, with a patch and a Bazel and a CMake edit
patch_dir: ../patches/demo

sources:
  demo:
    version: "1.0"
    archive: demo/greeter-${version}.tar.gz
    sha256: 04ec7d19fe2510b76487f1e86948c13a57d06b9e002434a3eb2d882dcc410a00
    ignore: [build/**, bazel-*]
    steps:
      - patch: fix-greeting.patch
        why: The greeting has a typo

      - cmake: CMakeLists.txt
        why: Say goodbye too
        call: [target_compile_definitions, greeter]
        add: [GREETER_GOODBYE]

      - bazel: BUILD.bazel
        why: The same for Bazel
        target: greeter
        add: {copts: [-DGREETER_GOODBYE]}
