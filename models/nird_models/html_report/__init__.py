"""A training run as one HTML page that needs no script, no other file and no network."""

from nird_models.html_report.page import render

__all__ = ["render"]
