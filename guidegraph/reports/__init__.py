"""Spreadsheets and records: the files that the command line and the web page read and give."""
