"""Files that describe the markers: prices, graphs and array platforms."""
