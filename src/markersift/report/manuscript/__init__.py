"""The methods paragraph and the reporting checklist of a paper."""
