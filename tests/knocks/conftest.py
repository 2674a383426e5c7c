import sys

import pytest

from tests.knocks.site import make_site
from vitalnotes.cli import main


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("site"))


@pytest.fixture
def command(site, monkeypatch, capsys):
    """Gives the exit code and all that was printed. `{site}` stands for the site's folder."""

    def run(line):
        words = [word.format(site=site) for word in line.split()]
        monkeypatch.setattr(sys, "argv", ["vitalnotes", *words])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capsys.readouterr())

    return run
