format: 1
description: TensorFlow 2.13.1 with the changes that packagers need
extends: tensorflow-2.yaml

sources:
  tensorflow:
    version: 2.13.1
