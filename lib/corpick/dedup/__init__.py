"""Exact and near duplicates, decontamination, and the holdout split."""
