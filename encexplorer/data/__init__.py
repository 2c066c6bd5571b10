"""Reading files, column roles and the sample tables."""
