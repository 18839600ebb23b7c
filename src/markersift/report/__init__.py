"""A study's results to words, tables, figures and a page. Nothing here fits anything."""
