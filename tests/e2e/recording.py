"""What the tests of `mirror record` and `mirror serve` share."""

import contextlib
import json
import shutil

from support import read_files


def record(vc, *command, flags=(), **options):
    return vc("mirror", "record", vc.folder / "m", "--name", "job", *flags, "--", *command,
              **options)


def replay(vc, *command, **options):
    """Runs the command from the mirror, with an empty cache."""
    shutil.rmtree(vc.cache, ignore_errors=True)
    return vc("mirror", "serve", vc.folder / "m", "--", *command, **options)


def index(vc):
    return json.loads((vc.folder / "m/vendorctl-index.json").read_text())


def recorded(vc):
    [recording] = index(vc)["recordings"]
    return recording


def all_text(vc):
    """The names and the content of everything in the mirror."""
    return repr(read_files(vc.folder / "m"))


@contextlib.contextmanager
def serving(vc, *flags):
    """Gives the URL at which `mirror serve` has the mirror."""
    with vc.start("mirror", "serve", vc.folder / "m", *flags) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
        assert process.wait() == 0, process.stderr.read()


def settings(vc, location, tool, name):
    """Writes what `mirror config` prints to a file, and gives its path."""
    path = vc.folder / name
    path.write_text(vc("mirror", "config", location, "--for", tool, "--to", vc.folder / "helpers",
                       ).stdout)
    return path
