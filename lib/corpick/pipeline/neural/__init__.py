"""What the neural judge and `corpick validate` train their systems on, and how."""
