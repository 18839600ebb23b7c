"""Every record of ``results.json``: all that the report shows, and nothing about one patient."""
