"""`corpick validate`: neural systems trained on the selection and on its controls."""
