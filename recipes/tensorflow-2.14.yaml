format: 1
description: TensorFlow 2.14.1, written as its differences from the 2.13 recipe
extends: tensorflow-2.13.yaml

sources:
  tensorflow:
    version: 2.14.1
    sha256: 6b31ed347ed7a03c45b906aa41628ac91c3db7c84cb816971400d470e58ba494
    into: tensorflow-2.14
    drop: [looser-python-bounds.patch]  # upstream loosened all three
    steps:
      - replace: tensorflow/tools/pip_package/setup.py
        name: looser-wrapt-bound
        why: The upper bound on wrapt shuts out a distribution's own
        old: "'wrapt >= 1.11.0, < 1.15'"
        new: "'wrapt >= 1.11.0'"
    dependencies:
      mkl_dnn_v1: null  # 2.14 builds with oneDNN 3.2.1, which has both commits
