"""A study's results as words, tables, figures and a page. Nothing here fits a model.

``header.py`` builds the first screen, and ``sections/`` the rest of the page. ``kinds/`` has
whatever depends on the kind of outcome, and ``manuscript/`` the text for a paper. ``render/`` turns
these into files, and ``terminal/`` into plain text.
"""
