"""The sections of the page, as data. ``study.py`` and ``validation.py`` put them in order."""
