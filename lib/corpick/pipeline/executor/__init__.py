"""Plans and runs any list of stages, with no knowledge of what they compute."""
