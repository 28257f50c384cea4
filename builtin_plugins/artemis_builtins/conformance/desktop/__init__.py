"""Checks a desktop package on a web page that tells what input really reached it."""
