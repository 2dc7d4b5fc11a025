"""Real Bazel on small projects, with no network."""

import json
import os
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

from support import tool_prefixes, write_files

# Bazel's C++ rules are downloads themselves, so test projects bring a rule of their own.
PROGRAM_RULE = """\
def _program(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [out],
        command = 'env -u LD_LIBRARY_PATH cc "$@"',
        arguments = ["-o", out.path] + [f.path for f in ctx.files.srcs],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

program = rule(_program, attrs = {"srcs": attr.label_list(allow_files = True)})
"""

CONSTRAINTS = """\
package(default_visibility = ["//visibility:public"])
constraint_setting(name = "setting")
[constraint_value(name = name, constraint_setting = ":setting") for name in %s]
"""

STAND_IN_PLATFORMS = {
    "BUILD": "",
    "WORKSPACE": "",
    "os/BUILD": CONSTRAINTS % ["linux"],
    "cpu/BUILD": CONSTRAINTS % ["x86_64", "aarch64"],
    "host/BUILD": 'platform(name = "host", visibility = ["//visibility:public"])\n',
    "host/constraints.bzl": "HOST_CONSTRAINTS = []\n",
}


class Bazel:
    """One version of Bazel, such as "7.7.1", with its state in a folder. Skips if it is not there.

    With bzlmod, the modules that Bazel itself needs come from a registry of empty stand-ins, after
    any registry that the caller names.
    """

    def __init__(self, version, folder, bzlmod=False):
        self.prefix = tool_prefixes(f"bazel-{version}")[0]
        self.program = self.prefix / "bin/bazel-real"
        self.major = int(version.split(".")[0])
        self.folder = folder
        self.environment = {"USER": "test", "JAVA_HOME": str(self.prefix / "lib/jvm"),
                            "LD_LIBRARY_PATH": str(self.prefix / "lib")}  # for its helpers
        self.flags = [f"--repository_cache={folder}/repository-cache"]
        if self.major >= 6:
            self.flags.append(f"--enable_bzlmod={bzlmod}")
        if bzlmod:
            self.flags += ["--lockfile_mode=off"]
        if self.major >= 8:
            self.flags += ["--incompatible_autoload_externally=", "--repo_contents_cache=",
                           "--noexperimental_collect_system_network_usage"]
        self.registry = self.write_registry() if bzlmod else None

    def write_registry(self):
        with zipfile.ZipFile(self.program) as archive:
            needs = archive.read("embedded_tools/MODULE.bazel").decode()
        files = {"bazel_registry.json": "{}"}
        modules = re.findall(r'bazel_dep\(name = "(.*?)", version = "(.*?)"', needs)
        for name, version in [*modules, ("platforms", "0.0.7")]:  # for local_config_platform
            module = f'module(name = "{name}", version = "{version}")\n'
            home = f"modules/{name}/{version}"
            source = {"type": "local_path", "path": str(self.folder / "registry" / home)}
            files |= {f"{home}/MODULE.bazel": module, f"{home}/source.json": json.dumps(source),
                      f"modules/{name}/metadata.json": json.dumps({"versions": [version]})}
            if name == "platforms":
                files |= {f"{home}/{path}": text for path, text in STAND_IN_PLATFORMS.items()}
        return write_files(self.folder / "registry", files)

    def command(self, command, *arguments, rc=None):
        """The words that run a command. `rc` is a bazelrc's path."""
        registry = [f"--registry=file://{self.registry}"] if self.registry else []
        installs = Path(tempfile.gettempdir(), f"vendorctl-test-bazel-{os.getuid()}")
        return [self.program, "--batch", "--nosystem_rc", "--nohome_rc",
                *([f"--bazelrc={rc}"] if rc else []),
                f"--output_user_root={installs}", f"--output_base={self.folder}/output",
                "--host_jvm_args=-XX:TieredStopAtLevel=1",
                command, *self.flags, *map(str, arguments), *registry]

    def __call__(self, workspace, *arguments, rc=None, loopback=False, check=True):
        """Runs a command. Only with `loopback` can it reach the test's servers; it then shares this
        machine's network, so every URL must be rewritten or local."""
        run = subprocess.run(
            [*([] if loopback else ["unshare", "-rn"]), "nice", *self.command(*arguments, rc=rc)],
            cwd=workspace, capture_output=True, text=True, timeout=900,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.environment})
        assert run.returncode == 0 or not check, run.stderr
        return run

    def fetch(self, workspace, *names, flags=(), **options):
        """Fetches repositories, which need a BUILD file at their top. Gives {name: folder}."""
        self(workspace, "query", " + ".join(f"@{name}//:*" for name in names), *flags, **options)
        found = {re.split("[~+]", re.sub(r"[~+]([\d.]*|override)$", "", path.name))[-1]: path
                 for path in (self.folder / "output/external").iterdir()}
        return {name: found[name] for name in names}

    def run_program(self, workspace, name, *flags, **options):
        """Builds //:name, made by PROGRAM_RULE, and gives what it prints."""
        self(workspace, "build", f"//:{name}", "--spawn_strategy=local", "--action_env=PATH",
             "--action_env=LD_LIBRARY_PATH", f"--symlink_prefix={self.folder}/link-", *flags,
             **options)
        return subprocess.run([self.folder / "link-bin" / name], check=True, text=True,
                              stdout=subprocess.PIPE).stdout
