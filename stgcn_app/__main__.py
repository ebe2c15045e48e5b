"""`python -m stgcn_app` is the `stgcn` command."""

from stgcn_app.ui.cli import main

if __name__ == "__main__":
    main()
