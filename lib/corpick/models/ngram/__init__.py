"""N-gram language models: estimation, mixtures, ARPA files and KenLM scoring."""
