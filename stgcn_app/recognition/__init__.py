"""From tracks of joints to who did what, and when."""
