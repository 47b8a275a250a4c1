"""Measuring a panel, and the reviewers."""
