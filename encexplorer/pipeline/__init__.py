"""Encodings, plans and the scikit-learn transformer that applies them."""
