import os

import pytest

from support import PROGRAM, Vendorctl

# A build or a script that runs `vendorctl` must find the program under test, and no other.
os.environ["PATH"] = f"{PROGRAM.parent}:{os.environ['PATH']}"


@pytest.fixture
def vc(tmp_path):
    return Vendorctl(tmp_path)
