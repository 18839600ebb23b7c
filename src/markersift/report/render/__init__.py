"""Sections, tables and charts as HTML, images and CSV files."""
