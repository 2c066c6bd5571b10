"""From WOE to a scorecard: choosing columns, fitting their weights, and giving whole points."""
