import pyarrow as pa
import pytest
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from corpick.store.delta import versions
from corpick.store.delta.parts import PartWriter
from corpick.store.delta.schemas import get_schema


def test_commit_reuses_parts_with_unchanged_rows(tmp_path):
    existing_parts, parts_by_position = {}, {}
    for positions, version in [([], 0), ([1, 2], 1), ([2, 3], 2), ([3, 2], 2), ([4], 3), ([], 4)]:
        writer = PartWriter(str(tmp_path), "coverage", existing_parts)
        rows = ({"words": [0], "position": [position], "pair_id": ["a"]} for position in positions)
        parts = [writer.write_part(pa.table(row)) for row in rows]
        table_version = versions.commit_version(tmp_path, parts, get_schema("coverage"))
        assert table_version.version == version
        assert not versions.verify_table(tmp_path, table_version, read_contents=True)
        assert versions.list_parts(tmp_path, version) == sorted(parts)
        stored_positions = DeltaTable(tmp_path).to_pyarrow_dataset().to_table()["position"]
        assert sorted(stored_positions.to_pylist()) == sorted(positions)
        for position, part in zip(positions, parts, strict=True):
            assert parts_by_position.setdefault(position, part) == part
        existing_parts = {part.key: part for part in parts}
    assert DeltaTable(tmp_path).vacuum(dry_run=False) == []
    with pytest.raises(DeltaError, match="retention"):
        DeltaTable(tmp_path).vacuum(retention_hours=168, dry_run=False)
    assert len(list(tmp_path.glob("*.parquet"))) == 4
    assert DeltaTable(tmp_path).metadata().configuration == versions.TABLE_PROPERTIES
