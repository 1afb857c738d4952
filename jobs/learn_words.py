"""Make the lexicon that normalising uses: spark-submit jobs/learn_words.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("normalise")
