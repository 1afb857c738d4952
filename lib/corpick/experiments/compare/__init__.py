"""`corpick compare`: other methods of data selection and domain adaptation, beside a run's own."""
