"""Running an instrument: its thread, its references and automatic scanning."""
