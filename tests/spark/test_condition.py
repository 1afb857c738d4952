"""`pool.where` treats NaN as a missing value, as it does in the text formats."""

import pyarrow as pa
import pytest

from corpick.spark.condition import SqlPredicate
from corpick.spark.distributed import Cluster


@pytest.mark.parametrize(
    ("expression", "expected_failures"),
    [
        ("`q.e` > 0.75", [1, 2, 3]),
        ("`q.e` IS NULL OR `q.e` > 0.75", [1]),
        ("NOT isnan(`q.e`)", [2]),
    ],
)
def test_nan_does_not_pass_a_threshold(spark, expression, expected_failures):
    rows = pa.table({"address": range(4), "q.e": [0.9, 0.1, float("nan"), None]})
    condition = SqlPredicate(Cluster(spark), expression, rows.schema.remove(0))
    [failures] = condition.find_failing_rows([[0]], lambda _: rows).map_and_collect(
        pa.Table.to_pydict
    )
    assert failures["address"] == expected_failures
