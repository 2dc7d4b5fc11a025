format: 1
description: Every key # with a comment
patch_dir: patches
options: {flavour: "no"}
sources:
  engine:
    version: 2.10
    archive: [https://github.com/o/engine/archive/v2.10.tar.gz, 'engine-${version}.tgz']
    sha256: &hash aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
    strip_prefix: engine-${version}
    into: third_party/engine
    include: src
    exclude: [docs/**]
    ignore:
    - build/**
    license: MIT
    upstream: {git: ../engine.git, ref: "v${version}"}
    steps:
      - &first
        patch: a.patch
        strip: 0
        fuzz: 1
        dir: src
        fixed_by: {in: fmt, commit: cccccccccccccccccccccccccccccccccccccccc}
      - {<<: *first, name: again, sha256: *hash}
      - backport: cccccccccccccccccccccccccccccccccccccccc
        from: fork.git
        paths: [src/*]
      - bazel: BUILD
        target: t
        branch: "//:c"
        add: {deps: [x]}
        remove: {copts: [y]}
        set: {alwayslink: true}
        when: {flavour: ["yes", maybe], os: linux}
      - {bazel: a.bzl, variable: V, add: [z]}
      - {cmake: CMakeLists.txt, call: [project], add: [C], remove: [CXX], set: {VERSION: 1}}
      - {copy: a, to: b, replaces: again}
      - delete: [c/**]
      - {replace: d, old: e, new: "$${version}", count: all}
      - append: f
        why: >
          folded
        text: |
          é
    dependencies:
      lib:
        also: [lib2]
        pin: {archive: lib.tgz, sha256: *hash, strip_prefix: lib}
        drop_patches: [old.patch]
        vendor: third_party/lib
        upstream: {git: lib.git}
        steps: []
      curl: {skip: true}
  fmt: {git: "git@example.org:fmt.git", commit: cccccccccccccccccccccccccccccccccccccccc, ref: v1, submodules: true}
  header: {file: single.h, sha256: *hash}
