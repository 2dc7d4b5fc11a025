format: 1
description: TensorFlow 2.13.1 and 2.14.1 with the changes that packagers need
patch_dir: ../patches/tensorflow
options:
  def_symbols: "no"     # "yes": export the C++ ops API from tensorflow.dll
  onednn_unwind: "yes"  # "no": leave oneDNN as TensorFlow pins it

sources:
  tensorflow:
    version: 2.14.1  # --set version=2.13.1 chooses the other
    archive: https://github.com/tensorflow/tensorflow/archive/refs/tags/v${version}.tar.gz
    versions:
      2.13.1:
        sha256: 89c07aebd4f41fbe0d08cc88aef00305542134f2f16d3b62918dc3c1182f33e2
        into: tensorflow-2.13
      2.14.1:
        sha256: 6b31ed347ed7a03c45b906aa41628ac91c3db7c84cb816971400d470e58ba494
        into: tensorflow-2.14
        dependencies:
          mkl_dnn_v1: null  # 2.14 builds with oneDNN 3.2.1, which has both commits
    license: Apache-2.0
    ignore: [bazel-*, .tf_configure.bazelrc, tools/python_bin_path.sh]
    steps:
      - patch: looser-python-bounds.patch
        why: The upper bounds on gast, numpy and typing_extensions shut out a distribution's own
        when: {version: "<2.14"}  # upstream then loosened all three

      - append: .bazelrc
        name: aarch64-native-config
        why: -mcpu=native clashes with the -march that XNNPACK gives its own kernels
        text: |

          # Tunes for this aarch64 machine. Use it in place of --copt=-mcpu=native.
          build:aarch64_native --per_file_copt=.*,-.*XNNPACK.*@-mcpu=native

      - bazel: tensorflow/BUILD
        name: more-windows-symbols
        why: C++ programs on Windows cannot link to what the DEF file does not list
        when: {def_symbols: "yes"}
        target: tensorflow_def_file
        add:
          srcs:
            - //tensorflow/cc:cc_ops
            - //tensorflow/cc:client_session
            - //tensorflow/cc:ops
            - //tensorflow/cc:scope

      - replace: tensorflow/tools/pip_package/setup.py
        name: looser-wrapt-bound
        why: The upper bound on wrapt shuts out a distribution's own
        when: {version: ">=2.14"}
        old: "'wrapt >= 1.11.0, < 1.15'"
        new: "'wrapt >= 1.11.0'"

    dependencies:
      mkl_dnn_v1:
        steps:
          - backport: 54c3d053175c3fa02ad02aad7dc504baf4f859db
            why: The next commit builds on this one's lines
            when: {onednn_unwind: "yes"}
          - backport: 2ae24507835242a8d217b40fde629ef671b904de
            why: Lets debuggers and profilers unwind the stack through oneDNN's JIT code
            when: {onednn_unwind: "yes"}
