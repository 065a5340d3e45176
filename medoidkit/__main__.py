"""`python -m medoidkit` is the command."""

from medoidkit.cli import main

if __name__ == "__main__":
    main()
