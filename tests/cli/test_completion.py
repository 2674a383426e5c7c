import os
import shutil
import subprocess
import sysconfig

import pytest

# What bash does on a tab, for each line that it is given.
TABS = """
eval "$(vitalnotes --show-completion)"
completer=$(complete -p vitalnotes | sed 's/.*-F \\([^ ]*\\).*/\\1/')
for line; do
    COMP_WORDS=($line)
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    ("$completer" vitalnotes; echo "${COMPREPLY[@]}")
done
"""
OFFERED = {
    "vitalnotes ex": "explain",
    "vitalnotes train absent --al": "--alert-rate",
    "vitalnotes cohort . --task sep": "sepsis sepsis-onset",
    "vitalnotes train . --model boo": "boosted",
    "vitalnotes study no": "note-types",
}


@pytest.mark.skipif(not shutil.which("bash"), reason="There is no bash")
def test_bash_completes_commands_options_and_names(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    done = subprocess.run(["bash", "-c", TABS, "bash", *OFFERED], capture_output=True, text=True)
    assert (done.stdout.splitlines(), done.stderr) == ([*OFFERED.values()], "")
