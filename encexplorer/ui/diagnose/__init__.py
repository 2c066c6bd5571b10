"""The Diagnose page, one module for each tab."""
