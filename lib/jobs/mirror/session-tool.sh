#!/bin/sh
# Starts the user's own Bazel or CMake so that it downloads through vendorctl. A session puts this
# script first in the PATH, under the name of each.
session=${0%/bin/*}
name=${0##*/}
own_path=${PATH%%"$session/bin:"*}${PATH#*"$session/bin:"}
program=$(PATH=$own_path command -v "${VENDORCTL_PROGRAM:-$name}") || {
  echo "vendorctl: there is no program ${VENDORCTL_PROGRAM:-$name}" >&2
  exit 127
}
unset VENDORCTL_PROGRAM

run_cmake() {
  case $1 in
  --build)
    if [ "$VENDORCTL_RECORDING" ] && [ -f "$2/CMakeCache.txt" ] &&
      ! grep -qsxF "$VENDORCTL_RECORDING" "$2/CMakeFiles/vendorctl-mirror/recording"; then
      echo "vendorctl: $2 may hide downloads; configure a new build folder in this recording" >&2
      exit 1
    fi
    exec "$program" "$@"
    ;;
  '' | -E | -N | --install | --workflow | --open | --version | --help* | --list-presets*)
    exec "$program" "$@"
    ;;
  esac
  for word; do
    if [ "$word" = -P ]; then
      # A script has no build folder, so the hook's own tools go into the session's.
      tools=$(mktemp -d "$session/cmake-XXXXXX") &&
        (cd "$tools" && "$program" -P "$session/hook.cmake") &&
        exec "$tools/CMakeFiles/vendorctl-mirror/bin/cmake" "$@"
      exit 1
    fi
  done
  exec "$program" "$@" -C "$session/hook.cmake"
}

# Prints an output base in which nothing was fetched before this recording: $1 if that will do.
new_output_base() {
  root=$PWD
  until [ -z "$root" ] || [ -e "$root/MODULE.bazel" ] || [ -e "$root/WORKSPACE" ] ||
    [ -e "$root/WORKSPACE.bazel" ]; do
    root=${root%/*}
  done
  base=$session/bazel-$(echo "${1:-$root}" | cksum | tr ' ' -)
  if [ "$1" ] && [ ! -e "$1/external" ]; then
    : >"$base.own"
  fi
  if [ -e "$base.own" ]; then echo "$1"; else echo "$base"; fi
}

# Our startup options go just before Bazel's command, so that they overrule the user's.
run_bazel() {
  last='' given_base='' before_command=1
  for word; do
    shift
    if [ "$before_command" ]; then
      case $last=$word in
      --output_base=*) given_base=$word ;;
      --bazelrc=* | --*_base=* | --*_root=* | --*_args=* | --*_secs=* | --*base=*) ;;
      *=--output_base=*) given_base=${word#*=} ;;
      *=-*) ;;
      *)
        before_command=''
        set -- "$@" "--invocation_policy=$(cat "$session/bazel.policy")"
        [ -z "$VENDORCTL_RECORDING" ] ||
          set -- "$@" "--output_base=$(new_output_base "$given_base")" --max_idle_secs=60
        ;;
      esac
    fi
    case $word in *=*) last='' ;; *) last=$word ;; esac
    set -- "$@" "$word"
  done
  # Bazel builds again whenever the PATH has changed.
  PATH=$own_path exec "$program" "$@"
}

if [ "$name" = cmake ]; then run_cmake "$@"; else run_bazel "$@"; fi
