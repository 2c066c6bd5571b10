"""The teaching material: simulations on the real engine, worked rows and the chooser."""
