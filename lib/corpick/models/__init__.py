"""Language, alignment, phrase-based and neural models."""
