"""A backup is a ZIP file: `manifest.json`, and for each table a file with a JSON array per row."""
