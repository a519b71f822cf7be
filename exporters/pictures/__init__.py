"""The IR, into DOT files and HTML pages."""
