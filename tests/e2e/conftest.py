import pytest

from support import Vendorctl


@pytest.fixture
def vc(tmp_path):
    return Vendorctl(tmp_path)
