"""``markersift app``: pages on this computer, over the API and the commands."""
