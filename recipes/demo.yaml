# To try `outdated` and `update`, make a project with demo/checkout.sh.
format: 1
description: A tiny project that needs no network, with a patch and a Bazel and a CMake edit
patch_dir: ../patches/demo

sources:
  demo:
    version: "1.0"
    archive: demo/greeter-${version}.tar.gz
    sha256: d551b3badade0c565d8ecc2e94fe1227246ca7d755be1bfe8cbc3a26d48b38d4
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

    dependencies:
      shout:
        steps:
          - patch: exclaim.patch
            why: A shout is no question
