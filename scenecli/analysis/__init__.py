"""Metrics, comparisons and audits: plain functions of arrays."""
