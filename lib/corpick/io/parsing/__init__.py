"""Syntax that readers share: lines, delimited text, XML, inline codes, PO, JSON and chat."""
