"""Put each ranking's top pairs in `offers`: spark-submit jobs/offer_pairs.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("offer")
