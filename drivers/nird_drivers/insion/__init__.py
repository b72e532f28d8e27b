"""The INSION NIR-NT with BIM-NIRP electronics."""
