"""Train the word aligner: spark-submit jobs/train_aligner.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("aligner")
