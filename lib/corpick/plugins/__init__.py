"""Loading and running the user's subclasses of `corpick.Rule` and `corpick.Ranker`."""
