"""What nird does, as the API and the command line call it."""
