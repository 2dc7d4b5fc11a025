format: 1
description: oneDNN 2.7.3 from git, with the stack-unwinding fix backported from 3.0

sources:
  onednn:
    version: 2.7.3
    git: https://github.com/oneapi-src/oneDNN.git
    ref: v${version}
    commit: 7710bdc92064a08b985c5cbdb09de773b19cba1f
    into: onednn-2.7
    license: Apache-2.0
    ignore: [build/**]
    steps:
      - backport: 54c3d053175c3fa02ad02aad7dc504baf4f859db
        why: The next commit builds on this one's lines
      - backport: 2ae24507835242a8d217b40fde629ef671b904de
        why: Lets debuggers and profilers unwind the stack through JIT code
