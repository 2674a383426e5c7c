import pytest

from tests.knocks.site import make_site


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("site"))


@pytest.fixture
def command(command, site, quick_demo):
    """Gives the exit code and all that was printed. `{site}` stands for the site's folder."""

    def run(line):
        code, *printed = command(line.format(site=site))
        return code, "".join(printed)

    return run
