"""FOSS NIRSystems, through the files that its software saves."""
