"""Put the selection in the order of the export: spark-submit jobs/order_pairs.py PROJECT"""

from corpick.cli.job import run_job

if __name__ == "__main__":
    run_job("order")
