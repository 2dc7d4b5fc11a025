#!/usr/bin/env bash
# Packs the demo's two upstream folders after a change to them, and updates their hashes.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

# pack FOLDER ARCHIVE FILE_WITH_ITS_HASH
pack() {
  tar --format=ustar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner \
    --mode=u=rwX,go=rX -c "$1" | gzip -9n >"$2"
  sed -i -E "s/[0-9a-f]{64}/$(sha256sum <"$2" | cut -d' ' -f1)/" "$3"
}

pack shout-1.0 greeter-1.0/third_party/shout-1.0.tar.gz greeter-1.0/CMakeLists.txt
pack greeter-1.0 greeter-1.0.tar.gz ../demo.yaml
