"""Real CMake: the system's, and conda-forge's if it is among the test tools."""

import re
import subprocess

import pytest

from support import tool_prefixes

PROJECT = "cmake_minimum_required(VERSION 3.20...4.1)\nproject(p NONE)\n"

each_cmake = pytest.mark.parametrize("which", ["system", "newest"])


def without_refetch(text):
    """The text less the lines that have a build folder fetch a download afresh, or watch a file."""
    text = re.sub(r"(?m)^ *set_property\(DIRECTORY .* CMAKE_CONFIGURE_DEPENDS .*\n", "", text)
    return re.sub(r"(?ms)^ *# A new number here.*?^ *endif\(\)\n", "", text)


class CMake:
    def __init__(self, which="system"):
        self.program = "cmake" if which == "system" else tool_prefixes("misc/bin/cmake")[0]

    def __call__(self, *arguments, isolated=True, check=True, **options):
        """Runs with no network, not even loopback, unless told otherwise. Gives all it printed."""
        command = [*(["unshare", "-rn"] if isolated else []), self.program, *arguments]
        done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              **options)
        assert (done.returncode == 0) == check, done.stdout
        return done.stdout

    def build(self, source, folder, *arguments, **options):
        return (self("-GNinja", "-S", source, "-B", folder, *arguments, **options)
                + self("--build", folder, **options))
