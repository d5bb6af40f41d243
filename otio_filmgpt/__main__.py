"""`python -m otio_filmgpt` is the filmgpt command."""

from otio_filmgpt.cli.main import main

if __name__ == "__main__":
    main()
