#!/bin/sh
# Makes a small project in which to try `vendorctl outdated` and `vendorctl update` with no network.
#   FOLDER/shout    a library's git repository, with the releases v1.0 and v1.1
#   FOLDER/greeter  a CMake project that pins v1.0 and carries two patches for it
set -eu

if [ $# -ne 1 ] || [ -e "$1" ]; then
  echo "usage: $0 NEW_FOLDER" >&2
  exit 2
fi

demo=$(cd "$(dirname "$0")" >/dev/null && pwd)
mkdir -p "$1"
folder=$(cd "$1" >/dev/null && pwd)

# The user's git settings may ask for signatures or run hooks, and may lack a name.
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
start_repository() {
  git init -q -b main "$1"
  cd "$1"
  git config user.name Demo
  git config user.email demo@example.org
}
commit() {
  git add -A
  git commit -qm "$1"
}

start_repository "$folder/shout"
cp --no-preserve=mode "$demo"/shout-1.0/* .
commit "Release 1.0"
git tag v1.0

# The project's two patches.
echo 'set_target_properties(shout PROPERTIES POSITION_INDEPENDENT_CODE ON)' >>CMakeLists.txt
sed -i 's/"?"/"!"/' shout.c
mkdir -p ../greeter/patches
git diff shout.c >../greeter/patches/exclaim.patch
git diff CMakeLists.txt >../greeter/patches/pic.patch

# Upstream takes pic.patch, and changes the line next to the one that exclaim.patch changes.
git checkout -q shout.c
commit "Build position-independent code"
sed -i 's/putchar (\(.*\));/putc (\1, stdout);/' shout.c
commit "Name the stream"
git tag v1.1

start_repository "$folder/greeter"
cat >greeter.c <<'END'
#include "shout.h"

int
main (void)
{
  shout ("Hello, world");
  return 0;
}
END
cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.20...3.25)
project(greeter C)

include(FetchContent)
FetchContent_Declare(shout
  GIT_REPOSITORY "$folder/shout"
  GIT_TAG v1.0
  PATCH_COMMAND git apply
    \${CMAKE_CURRENT_LIST_DIR}/patches/exclaim.patch
    \${CMAKE_CURRENT_LIST_DIR}/patches/pic.patch)
FetchContent_MakeAvailable(shout)

add_executable(greeter greeter.c)
target_link_libraries(greeter PRIVATE shout)
END
echo /build/ >.gitignore
commit "Greet the world"

echo "Made $folder/greeter. In that folder, run: vendorctl outdated; vendorctl update; git diff"
