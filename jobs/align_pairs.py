"""Align the offered pairs into `alignments`: spark-submit jobs/align_pairs.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("align")
