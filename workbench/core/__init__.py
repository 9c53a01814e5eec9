"""Shared infrastructure: settings, records, progress, errors, files, map-reduce."""
