"""Moving a model to another instrument. Serving imports this, so it must itself import nothing."""
