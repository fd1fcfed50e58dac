import pytest

from support.page_models import train_colour_clip


@pytest.fixture(scope="session")
def colour_clip(tmp_path_factory):
    return train_colour_clip(tmp_path_factory.mktemp("clip"))
