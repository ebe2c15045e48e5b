"""What each command does. The command line imports them only when they run."""
