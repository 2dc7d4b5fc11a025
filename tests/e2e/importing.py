"""What the tests of `import` share."""

import hashlib

import yaml


def change(path, old, new, before="a/", after="b/"):
    """A patch for a file of one line."""
    return f"--- {before}{path}\n+++ {after}{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def sha512(path):
    return hashlib.sha512(path.read_bytes()).hexdigest()


def recipe(folder):
    return yaml.safe_load((folder / "vendor.yaml").read_text())


def left_out(vc, *arguments):
    """Imports, and gives what was left out as one text."""
    return "\n".join(vc.json("import", "--offline", *arguments)["left_out"])


def refusal(vc, *arguments, exit=2):
    """The error of an import that must write no recipe."""
    error = vc("import", "--offline", *arguments, exit=exit).stderr
    assert not (vc.folder / "vendor.yaml").exists()
    return error
