"""The handlers that `corpick.cli.interface` names. Each module is imported only when it is run."""
