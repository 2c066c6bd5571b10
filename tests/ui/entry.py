"""What AppTest runs. Given app.py itself it would render nothing, and every test would pass."""

from encexplorer.ui.shell import draw

draw()
