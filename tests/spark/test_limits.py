"""Unsupported Spark versions, and results larger than `spark.driver.maxResultSize`."""

import pyarrow as pa
import pyspark
import pytest

import toy
from corpick.errors import CorpickError
from corpick.spark.distributed import Cluster
from corpick.spark.workers import unwrap_spark_errors


@pytest.mark.parametrize("version", ["3.5.10", "4.0.1", "4.4.0", "4.10.0"])
def test_an_unsupported_spark_version_is_rejected_before_the_store_is_created(
    tmp_path, monkeypatch, capsys, version
):
    monkeypatch.setattr(pyspark, "__version__", version)
    project = toy.ToyProject(tmp_path, {"good": toy.generate_pairs(5, 10, toy.COMMON)})
    assert project.run_command() == 2 and not project.store.exists()
    (line,) = capsys.readouterr().err.splitlines()
    assert version in line and "4.1 to 4.3" in line


def test_rows_over_max_result_size_are_collected_in_several_jobs(spark):
    def build_rows(*sizes):
        return Cluster(spark).load_tables(lambda size: pa.table({"n": [size] * size}), sizes)

    sizes, conf = (30_000, 1, 25_000, 70_000, 40_000), spark._jsc.sc().conf()
    conf.set("spark.driver.maxResultSize", "1m")
    try:
        values = build_rows(*sizes).collect()["n"].to_pylist()
        with pytest.raises(CorpickError, match="Raise that property"), unwrap_spark_errors():
            build_rows(200_000).collect()
    finally:
        conf.remove("spark.driver.maxResultSize")
    assert values == [size for size in sizes for _ in range(size)]
