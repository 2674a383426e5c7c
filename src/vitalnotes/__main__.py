"""`python -m vitalnotes`."""

from vitalnotes.cli import main

main()
