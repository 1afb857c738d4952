"""The figures of the sections below the verdict, with a module for each."""
