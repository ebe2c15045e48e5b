"""Reading what users hand us: pickles through an allow-list, and tables."""
