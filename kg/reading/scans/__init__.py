"""Turns a picture of a page or figure into blocks: prose, tables and flowcharts."""
