"""`python -m shaped`: the command, with URLs allowed wherever it takes a path."""

from shaped._command import main

main()
