"""The functions behind the commands, and the results that save and display themselves."""
