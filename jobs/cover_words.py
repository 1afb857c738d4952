"""Rank the pool by in-domain n-gram coverage: spark-submit jobs/cover_words.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("cover")
